import { globals } from "webgpu";
import { type Kernel, kernelKey, kernelSource } from "../kernels.js";
import { type BufferId, type Run, SHARED } from "../protocol.js";

const { GPUBufferUsage: USAGE } = globals as { GPUBufferUsage: typeof GPUBufferUsage };

/** What a submission should take: long enough to keep the GPU full, and far from Windows' limit of 2 s. */
const TARGET_MS = 40;
/** Instructions a millisecond to start from: a slow integrated GPU, and a software driver. */
const FIRST_RATES = { hardware: 1e8, software: 1e6 };
const MOST_GROUPS = 65535;
/** Each dispatch of a submission has a slot of uniforms. */
const SLOTS = 64;
const SLOT_WORDS = 64;

/** Compiles kernels, and cuts runs into submissions of about TARGET_MS by the rates that it sees. */
export class Dispatcher {
  readonly #device: GPUDevice;
  readonly #shared: Int32Array;
  readonly #firstRate: number;
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();
  readonly #rates = new Map<string, number>();
  readonly #uniforms: GPUBuffer;
  readonly #words = new Uint32Array(SLOTS * SLOT_WORDS);
  #dispatches: [GPUComputePipeline, GPUBindGroup, groups: number][] = [];
  /** The milliseconds that each kernel is expected to take of the submission in hand. */
  readonly #expected = new Map<string, number>();
  #expectedMs = 0;

  constructor(device: GPUDevice, software: boolean, shared: Int32Array) {
    this.#device = device;
    this.#shared = shared;
    this.#firstRate = software ? FIRST_RATES.software : FIRST_RATES.hardware;
    this.#uniforms = device.createBuffer({ size: this.#words.byteLength, usage: USAGE.UNIFORM | USAGE.COPY_DST });
  }

  #pipeline(kernel: Kernel): Promise<GPUComputePipeline> {
    const key = kernelKey(kernel);
    let pipeline = this.#pipelines.get(key);
    if (!pipeline) {
      const module = this.#device.createShaderModule({ label: key, code: kernelSource(kernel) });
      pipeline = this.#device.createComputePipelineAsync({ label: key, layout: "auto", compute: { module } });
      this.#pipelines.set(key, pipeline);
    }
    return pipeline;
  }

  async run(runs: Run[], bufferOf: (id: BufferId) => GPUBuffer): Promise<void> {
    const pipelines = await Promise.all(runs.map((run) => this.#pipeline(run.kernel)));
    const total = runs.reduce((sum, run) => sum + run.groups * run.groupCost, 0);
    let done = 0;
    for (const [i, run] of runs.entries()) {
      const key = kernelKey(run.kernel);
      for (let first = 0; first < run.groups; ) {
        if (Atomics.load(this.#shared, SHARED.stop) || Atomics.load(this.#shared, SHARED.exiting))
          return this.#submit();
        const groupMs = run.groupCost / this.#rateOf(key);
        // Even pieces, since a short last one would leave most of the GPU idle.
        const left = run.groups - first;
        const groups = Math.ceil(left / Math.ceil(left / Math.max(1, Math.min(MOST_GROUPS, TARGET_MS / groupMs))));
        const full = this.#expectedMs + groups * groupMs > 1.2 * TARGET_MS || this.#dispatches.length === SLOTS;
        if (full && this.#dispatches.length > 0) {
          await this.#submit();
          Atomics.store(this.#shared, SHARED.done, (1e6 * done) / total);
          continue;
        }
        this.#add(run, pipelines[i], first, groups, bufferOf);
        this.#expected.set(key, (this.#expected.get(key) ?? 0) + groups * groupMs);
        this.#expectedMs += groups * groupMs;
        first += groups;
        done += groups * run.groupCost;
      }
    }
    await this.#submit();
  }

  #rateOf(key: string): number {
    return this.#rates.get(key) ?? this.#firstRate;
  }

  #add(
    run: Run,
    pipeline: GPUComputePipeline,
    first: number,
    groups: number,
    bufferOf: (id: BufferId) => GPUBuffer,
  ): void {
    const at = this.#dispatches.length * SLOT_WORDS;
    this.#words.set(run.args, at);
    this.#words.set([first, run.tasks], at + 4);
    const entries: GPUBindGroupEntry[] = [
      { binding: 0, resource: { buffer: this.#uniforms, offset: 4 * at, size: 32 } },
    ];
    for (const [i, id] of [run.table, ...run.buffers].entries()) {
      if (id !== undefined) entries.push({ binding: 1 + i, resource: { buffer: bufferOf(id) } });
    }
    const group = this.#device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    this.#dispatches.push([pipeline, group, groups]);
  }

  async #submit(): Promise<void> {
    const { queue } = this.#device;
    const dispatches = this.#dispatches.splice(0);
    const encoder = this.#device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    for (const [pipeline, group, groups] of dispatches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(groups);
    }
    pass.end();
    queue.writeBuffer(this.#uniforms, 0, this.#words, 0, dispatches.length * SLOT_WORDS);
    const start = performance.now();
    queue.submit([encoder.finish()]);
    await queue.onSubmittedWorkDone();
    this.#learn(performance.now() - start);
  }

  /** A kernel cannot have taken longer than the whole submission, which bounds its rate from below. */
  #learn(took: number): void {
    for (const [key, expected] of this.#expected) {
      const overran = took > 1.25 * TARGET_MS && expected > this.#expectedMs / 4;
      const factor =
        expected > took ? Math.min(expected / took, 16) : overran ? Math.min(1, this.#expectedMs / took) : 1;
      this.#rates.set(key, this.#rateOf(key) * factor);
    }
    this.#expected.clear();
    this.#expectedMs = 0;
  }
}
