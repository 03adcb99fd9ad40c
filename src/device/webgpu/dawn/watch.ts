/** Innermost last: running out of memory also makes what follows invalid, and is the cause worth naming. */
const ERROR_SCOPES: GPUErrorFilter[] = ["validation", "internal", "out-of-memory"];

export class DeviceLost extends Error {}

/** Catches a device's errors, by stretches of calls. Stretches may nest, and an error belongs to the innermost. */
export class Watch {
  readonly device: GPUDevice;
  #lost: DeviceLost | undefined;

  constructor(device: GPUDevice) {
    this.device = device;
    device.lost.then(({ message }) => {
      this.#lost = new DeviceLost(`the device was lost (${message.trim().split("\n")[0]})`);
    });
  }

  checkAlive(): void {
    if (this.#lost) throw this.#lost;
  }

  begin(): void {
    for (const scope of ERROR_SCOPES) this.device.pushErrorScope(scope);
  }

  /**
   * Ends the stretch at once, waits for its `work`, and throws if any of it failed. A lost device raises no errors and
   * reads as zeros, so nothing may be read before this has passed.
   */
  async end<T>(work: Promise<T>): Promise<T> {
    const popped = Promise.all(ERROR_SCOPES.map(() => this.device.popErrorScope()));
    const [[waited], errors] = await Promise.all([Promise.allSettled([work]), popped]);
    this.checkAlive();
    const error = errors.find(Boolean)?.message;
    if (waited.status === "fulfilled" && !error) return waited.value;
    throw new Error((error ?? `${(waited as PromiseRejectedResult).reason}`).split("\n")[0]);
  }

  /** A stretch of the calls that `work` makes before it first waits. */
  around<T>(work: () => Promise<T>): Promise<T> {
    this.begin();
    return this.end(work());
  }
}
