import { ARGUMENT_BYTES, type BufferId, type Dispatch, type Reply, type Submission } from "../protocol.js";
import { MAP, STAGE, USAGE } from "./flags.js";
import { compile } from "./shaders.js";
import type { Watch } from "./watch.js";

const WORKING = USAGE.STORAGE | USAGE.UNIFORM | USAGE.COPY_SRC | USAGE.COPY_DST;
const STAGING = USAGE.MAP_READ | USAGE.COPY_DST;
const MOST_BIND_GROUPS = 2 ** 14;

function cachedIn<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

/** Carries out submissions on one device. */
export class Submitter {
  readonly #watch: Watch;
  readonly #device: GPUDevice;
  readonly #buffers = new Map<BufferId, GPUBuffer>();
  readonly #layouts = new Map<string, GPUBindGroupLayout>();
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();
  readonly #bindGroups = new Map<string, GPUBindGroup>();

  constructor(watch: Watch) {
    this.#watch = watch;
    this.#device = watch.device;
  }

  /** Resolves once the work is queued. `done` waits for the GPU. */
  async submit(submission: Submission): Promise<{ done: Promise<Reply> }> {
    this.#watch.checkAlive();
    const { dispatches = [], read } = submission;
    const pipelines = await Promise.all(dispatches.map((dispatch) => this.#pipeline(dispatch)));
    const start = performance.now();
    const queued = this.#watch.around(async () => this.#queue(submission, pipelines));
    const done = queued.then(
      () => {
        const ms = performance.now() - start;
        return { ms, chunk: read && this.#buffer(read.staging).getMappedRange(0, read.bytes).slice(0) };
      },
      (error) => {
        // Any of them may name a buffer that failed.
        this.#bindGroups.clear();
        throw error;
      },
    );
    return { done: done.finally(() => read && this.#buffers.get(read.staging)?.unmap()) };
  }

  async destroy(): Promise<void> {
    this.#device.destroy();
    await this.#device.lost;
  }

  #queue({ free = [], create = [], write, dispatches = [], read }: Submission, pipelines: GPUComputePipeline[]) {
    const { queue } = this.#device;
    if (free.length > 0 || this.#bindGroups.size > MOST_BIND_GROUPS) this.#bindGroups.clear();
    for (const id of free) {
      this.#buffers.get(id)?.destroy();
      this.#buffers.delete(id);
    }
    for (const { buffer, bytes, staging } of create)
      this.#buffers.set(buffer, this.#device.createBuffer({ size: bytes, usage: staging ? STAGING : WORKING }));
    if (write) queue.writeBuffer(this.#buffer(write.buffer), write.offset, write.data);

    const encoder = this.#device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (const [at, dispatch] of dispatches.entries()) {
      pass.setPipeline(pipelines[at]);
      pass.setBindGroup(0, this.#bindGroup(dispatch), [dispatch.argumentsAt]);
      pass.dispatchWorkgroups(dispatch.groups);
    }
    pass.end();
    if (read)
      encoder.copyBufferToBuffer(this.#buffer(read.buffer), read.offset, this.#buffer(read.staging), 0, read.bytes);
    queue.submit([encoder.finish()]);
    return read ? this.#buffer(read.staging).mapAsync(MAP.READ, 0, read.bytes) : queue.onSubmittedWorkDone();
  }

  #buffer(id: BufferId): GPUBuffer {
    const buffer = this.#buffers.get(id);
    if (!buffer) throw new Error(`a buffer was freed, or never made (${id})`);
    return buffer;
  }

  /** The arguments' offset is dynamic, so that a bind group serves every program. */
  #layout({ buffers, writes }: Dispatch): GPUBindGroupLayout {
    const kindOf = (binding: number): GPUBufferBindingLayout =>
      binding === 0
        ? { type: "uniform", hasDynamicOffset: true }
        : { type: binding <= writes ? "storage" : "read-only-storage" };
    return cachedIn(this.#layouts, `${writes} ${buffers.length}`, () => {
      const entries = buffers.map((_, binding) => ({ binding, visibility: STAGE.COMPUTE, buffer: kindOf(binding) }));
      return this.#device.createBindGroupLayout({ entries });
    });
  }

  #pipeline(dispatch: Dispatch): Promise<GPUComputePipeline> {
    return cachedIn(this.#pipelines, dispatch.kernel.key, () =>
      this.#watch.around(async () => {
        const layout = this.#device.createPipelineLayout({ bindGroupLayouts: [this.#layout(dispatch)] });
        return compile(this.#device, dispatch.kernel, layout);
      }),
    );
  }

  #bindGroup(dispatch: Dispatch): GPUBindGroup {
    return cachedIn(this.#bindGroups, `${dispatch.writes} ${dispatch.buffers}`, () => {
      const entries = dispatch.buffers.map((id, binding) => ({
        binding,
        resource: { buffer: this.#buffer(id), ...(binding === 0 && { size: ARGUMENT_BYTES }) },
      }));
      return this.#device.createBindGroup({ layout: this.#layout(dispatch), entries });
    });
  }
}
