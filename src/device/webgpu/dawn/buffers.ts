/** Making a large buffer takes longer than filling it, so freed ones are kept until the engine falls idle. */
export class BufferPool {
  readonly #device: GPUDevice;
  readonly #spare: GPUBuffer[] = [];
  #trusted = new WeakSet<GPUBuffer>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  /** A buffer of at least `bytes`, with anything in it. */
  take(bytes: number, usage: number): GPUBuffer {
    // Sizes go in steps of an eighth or less, so that like calls share buffers. A power of two stays one.
    const step = Math.max(256, 2 ** (Math.floor(Math.log2(bytes)) - 3));
    const size = Math.ceil(bytes / step) * step;
    const index = this.#spare.findIndex((buffer) => buffer.size === size && buffer.usage === usage);
    const buffer = index < 0 ? this.#device.createBuffer({ size, usage }) : this.#spare.splice(index, 1)[0];
    this.#trusted.add(buffer);
    return buffer;
  }

  /** All work on the buffer must have been submitted. */
  give(buffer: GPUBuffer): void {
    if (this.#trusted.has(buffer)) this.#spare.push(buffer);
    else buffer.destroy();
    if (this.#spare.length > 32) this.#spare.shift()?.destroy();
  }

  /** After an error, any buffer made so far may be one that failed. None of them is used again. */
  distrust(): void {
    this.#trusted = new WeakSet();
    this.trim();
  }

  trim(): void {
    for (const buffer of this.#spare.splice(0)) buffer.destroy();
  }
}
