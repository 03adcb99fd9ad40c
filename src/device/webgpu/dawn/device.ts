import type { Adapter, BufferId, Command, Control } from "../protocol.js";
import { findAdapter } from "./adapters.js";
import { BufferPool } from "./buffers.js";
import { Dispatcher } from "./dispatcher.js";
import { MAP, USAGE } from "./flags.js";
import { Watch } from "./watch.js";

/** Offsets in the kernels are 32-bit. */
const MOST_BINDING_BYTES = 2 ** 30;

/** Carries out commands on one WebGPU device. */
export class Device {
  readonly adapter: Adapter;
  readonly watch: Watch;
  readonly #device: GPUDevice;
  readonly #pool: BufferPool;
  readonly #dispatcher: Dispatcher;
  readonly #buffers = new Map<BufferId, GPUBuffer>();
  #fetched: { buffer: GPUBuffer; bytes: Uint8Array } | undefined;

  static async open(control: Control): Promise<Device> {
    const adapter = await findAdapter();
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    const most = Math.min(maxBufferSize, maxStorageBufferBindingSize, MOST_BINDING_BYTES);
    const device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
    const { description, device: name, isFallbackAdapter: software } = adapter.info;
    const bindingBytes = 2 ** Math.floor(Math.log2(most));
    return new Device(device, { description: `${name} (${description})`, software, bindingBytes }, control);
  }

  private constructor(device: GPUDevice, adapter: Adapter, control: Control) {
    this.adapter = adapter;
    this.#device = device;
    this.#pool = new BufferPool(device);
    this.#dispatcher = new Dispatcher(device, adapter.software, control);
    this.watch = new Watch(device);
    this.watch.begin();
  }

  async obey(command: Exclude<Command, { op: "list" | "open" | "features" | "submit" }>): Promise<void> {
    this.watch.checkAlive();
    if (command.op !== "read") this.#unfetch();
    const { queue } = this.#device;
    switch (command.op) {
      case "create": {
        const buffer = this.#pool.take(command.bytes, USAGE.STORAGE | USAGE.COPY_SRC | USAGE.COPY_DST);
        this.#buffers.set(command.buffer, buffer);
        if (command.zeroed) this.#submit((encoder) => encoder.clearBuffer(buffer));
        return;
      }
      case "free":
        this.#pool.give(this.#buffer(command.buffer));
        this.#buffers.delete(command.buffer);
        return;
      case "write":
        queue.writeBuffer(this.#buffer(command.buffer), command.offset, command.chunk, 0, command.bytes);
        // A submit lets Dawn reuse its staging memory, which makes uploads four times as fast.
        return queue.submit([]);
      case "run":
        return this.#dispatcher.run(command.runs, (id) => this.#buffer(id));
      case "finish":
        return this.#finish(command.fetch);
      case "read":
        if (!this.#fetched) throw new Error("there is no result to read");
        return new Uint8Array(command.chunk).set(
          this.#fetched.bytes.subarray(command.offset, command.offset + command.bytes),
        );
      case "trim":
        this.#pool.trim();
        // Dawn frees memory only when it has seen later work end.
        queue.submit([]);
        return queue.onSubmittedWorkDone();
      case "destroy":
        this.#device.destroy();
        await this.#device.lost;
    }
  }

  #buffer(id: BufferId): GPUBuffer {
    const buffer = this.#buffers.get(id);
    if (!buffer) throw new Error(`buffer ${id} does not exist`);
    return buffer;
  }

  #submit(record: (encoder: GPUCommandEncoder) => void): void {
    const encoder = this.#device.createCommandEncoder();
    record(encoder);
    this.#device.queue.submit([encoder.finish()]);
  }

  async #finish(fetch?: { buffer: BufferId; bytes: number }): Promise<void> {
    const staging = fetch && this.#pool.take(fetch.bytes, USAGE.MAP_READ | USAGE.COPY_DST);
    if (staging) {
      this.#submit((encoder) => encoder.copyBufferToBuffer(this.#buffer(fetch.buffer), 0, staging, 0, fetch.bytes));
    }
    const checked = this.watch.end(staging?.mapAsync(MAP.READ) ?? this.#device.queue.onSubmittedWorkDone());
    this.watch.begin();
    await checked.catch((error) => {
      staging?.destroy();
      this.#pool.distrust();
      throw error;
    });
    if (staging) this.#fetched = { buffer: staging, bytes: new Uint8Array(staging.getMappedRange()) };
  }

  #unfetch(): void {
    if (!this.#fetched) return;
    this.#fetched.buffer.unmap();
    this.#pool.give(this.#fetched.buffer);
    this.#fetched = undefined;
  }
}
