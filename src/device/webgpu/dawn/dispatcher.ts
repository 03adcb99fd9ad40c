import { FIRST_RATES, MOST_GROUPS } from "../limits.js";
import type { BufferId, Control, Run, Shader } from "../protocol.js";
import { USAGE } from "./flags.js";
import { compile } from "./shaders.js";

/** What a submission should take: long enough to keep the GPU full, and far from Windows' limit of 2 s. */
const TARGET_MS = 64;
/** Each dispatch of a submission has a slot of uniforms. */
const SLOTS = 64;
const SLOT_WORDS = 64;

/** What a submission is expected to take, in all and by kernel, and the rates that this rests on. */
interface Plan {
  ms: number;
  kernels: Map<string, { ms: number; rate: number }>;
}

/** Compiles kernels, and cuts runs into submissions of about TARGET_MS by the rates that it sees. */
export class Dispatcher {
  readonly #device: GPUDevice;
  readonly #control: Control;
  readonly #firstRate: number;
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();
  readonly #rates = new Map<string, number>();
  readonly #uniforms: GPUBuffer;
  readonly #words = new Uint32Array(SLOTS * SLOT_WORDS);
  #dispatches: [GPUComputePipeline, GPUBindGroup, groups: number][] = [];
  #plan: Plan = { ms: 0, kernels: new Map() };
  /** Gives the time at which the latest submission ended. */
  #inFlight: Promise<number> = Promise.resolve(0);
  #onCourse = false;

  constructor(device: GPUDevice, software: boolean, control: Control) {
    this.#device = device;
    this.#control = control;
    this.#firstRate = software ? FIRST_RATES.software : FIRST_RATES.hardware;
    this.#uniforms = device.createBuffer({ size: this.#words.byteLength, usage: USAGE.UNIFORM | USAGE.COPY_DST });
  }

  #pipeline(shader: Shader): Promise<GPUComputePipeline> {
    const pipeline = this.#pipelines.get(shader.key) ?? compile(this.#device, shader, "auto");
    this.#pipelines.set(shader.key, pipeline);
    return pipeline;
  }

  async run(runs: Run[], bufferOf: (id: BufferId) => GPUBuffer): Promise<void> {
    const pipelines = await Promise.all(runs.map((run) => this.#pipeline(run.kernel)));
    const total = runs.reduce((sum, run) => sum + run.groups * run.groupCost, 0);
    let done = 0;
    for (const [i, run] of runs.entries()) {
      const key = run.kernel.key;
      for (let first = 0; first < run.groups; ) {
        if (this.#control.stopped()) return this.#submit(true);
        const groupMs = run.groupCost / this.#rateOf(key);
        // Even pieces, since a short last one would leave most of the GPU idle.
        const left = run.groups - first;
        const groups = Math.ceil(left / Math.ceil(left / Math.max(1, Math.min(MOST_GROUPS, TARGET_MS / groupMs))));
        const full = this.#plan.ms + groups * groupMs > 1.1 * TARGET_MS || this.#dispatches.length === SLOTS;
        if (full && this.#dispatches.length > 0) {
          await this.#submit(false);
          this.#control.report(done / total);
          continue;
        }
        this.#add(run, pipelines[i], first, groups, bufferOf);
        const ms = (this.#plan.kernels.get(key)?.ms ?? 0) + groups * groupMs;
        this.#plan.kernels.set(key, { ms, rate: this.#rateOf(key) });
        this.#plan.ms += groups * groupMs;
        first += groups;
        done += groups * run.groupCost;
      }
    }
    await this.#submit(true);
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

  async #submit(last: boolean): Promise<void> {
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
    const plan = this.#plan;
    const previous = this.#inFlight;
    const start = performance.now();
    this.#plan = { ms: 0, kernels: new Map() };
    queue.submit([encoder.finish()]);
    // A failure here is a lost device, which the next `finish` reports.
    this.#inFlight = Promise.all([previous, queue.onSubmittedWorkDone().catch(() => {})]).then(([previousEnd]) => {
      const end = performance.now();
      this.#learn(plan, end - Math.max(start, previousEnd));
      return end;
    });
    // Once the rates are known, the next submission is queued behind this one, so that the GPU never waits.
    await (this.#onCourse && !last ? previous : this.#inFlight);
    if (last) this.#onCourse = false;
  }

  /** No kernel took longer than the whole submission, which bounds its rate from below. An overrun lowers it. */
  #learn(plan: Plan, took: number): void {
    this.#onCourse = took > plan.ms / 2 && took > TARGET_MS / 4;
    for (const [key, { ms, rate }] of plan.kernels) {
      if (ms > took) this.#rates.set(key, rate * Math.min(ms / took, 16));
      else if (took > 1.1 * TARGET_MS && ms > plan.ms / 4) this.#rates.set(key, rate * Math.min(1, plan.ms / took));
    }
  }
}
