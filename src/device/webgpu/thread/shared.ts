/** Places in the Int32Array that a GPU thread shares with the main thread. */
export const SHARED = {
  /** Set while the running call is to stop. */
  stop: 0,
  /** Millionths of the running command that are done. */
  done: 1,
  /** Set when the process is ending: no command may start. */
  exiting: 2,
  /** Set while the thread is inside Dawn, where ending it would abort the process. */
  busy: 3,
  size: 4,
};
