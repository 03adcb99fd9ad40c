import type { Command, Reply } from "./protocol.js";

/** The way to Dawn, which runs on a thread or in a process of its own. */
export interface Link {
  /** The share of the running command that is done. */
  progress: number;
  post(command: Command): void;
  /** It takes effect at once, ahead of the commands that are waiting. */
  setStopped(stopped: boolean): void;
  /** Whether the link keeps its event loop alive. */
  keepAlive(alive: boolean): void;
  /** Ends the thread or the process. No command may be running. */
  end(): Promise<void>;
}

export interface LinkListener {
  reply(reply: Reply): void;
  /** No more replies will come. */
  end(reason: string): void;
}
