/** The caller's mistake: wrong input or wrong usage. The message names the cause and the way out. */
export class InputError extends Error {
  override name = "InputError";
}

/** A back end could not start, or failed during a call. Nothing was wrong with the input. */
export class BackendError extends Error {
  override name = "BackendError";
}

/** A GPU failed. The same work may still be done on the CPU. */
export class GpuError extends BackendError {}

/** The disk, the network or another process stood in the way. The same call may work later. */
export class ResourceError extends Error {
  override name = "ResourceError";
}
