import { BackendError } from "../base/errors.js";
import type { Warn } from "../base/warnings.js";
import type { Backend } from "./backend.js";
import { nativeMs, type Work, webgpuMs } from "./costs.js";
import { NativeBackend } from "./native/backend.js";
import type { Chooser, Task } from "./task.js";
import type { BackendName } from "./types.js";
import type { WebGpuBackend } from "./webgpu/backend.js";

/** What adapter, device and first shaders take. */
const GPU_START_MS = 600;

const NO_GPU =
  'No GPU was found, so the engine stays on the CPU, which is slower here. "stancegraph doctor" says more.';

/** How a back end's times on this machine compare with the estimates, for tiled and for sorted work. */
class Calibration {
  readonly #ratios: (number | undefined)[] = [];

  correct(work: Work, estimate: number): number {
    return estimate * (this.#ratios[Calibration.#kind(work)] ?? 1);
  }

  /** A call can be slow by chance but not fast by chance, so a ratio falls at once and rises by steps. */
  learn(work: Work, estimate: number, took: number): void {
    const kind = Calibration.#kind(work);
    this.#ratios[kind] = Math.min(took / estimate, 1.5 * (this.#ratios[kind] ?? 1));
  }

  static #kind(work: Work): number {
    return work.terms > 1000 * work.keys ? 0 : 1;
  }
}

/** The CPU, and a real GPU once it would have saved the time that it takes to start. */
export class AutoChooser implements Chooser {
  current: BackendName;
  readonly #cpu: Backend;
  readonly #cpuMs: (work: Work) => number;
  readonly #open: () => Promise<WebGpuBackend>;
  readonly #warn: Warn;
  readonly #cpuCalibration = new Calibration();
  readonly #gpuCalibration = new Calibration();
  #starting: Promise<void> | undefined;
  #gpu: WebGpuBackend | undefined;
  #gpuRuledOut = false;
  #missedMs = 0;

  constructor(cpu: Backend, warn: Warn, open: () => Promise<WebGpuBackend>) {
    this.current = cpu.name;
    this.#cpu = cpu;
    // The reference visits pairs some 300 times slower than one native thread, and cannot sort.
    this.#cpuMs = (work) => (cpu instanceof NativeBackend ? nativeMs(work, cpu.threads) : 300 * nativeMs(work, 1));
    this.#open = open;
    this.#warn = warn;
  }

  async run<Result>(task: Task<Result>): Promise<Result> {
    if (this.#gpuRuledOut) return this.#runOn(this.#cpu, task);
    const cpuWork = task.work(this.#cpu.processor);
    const cpuMs = this.#cpuMs(cpuWork);
    if (cpuMs < 1) return this.#runOn(this.#cpu, task);

    const gpuWork = task.work("gpu");
    const gpuMs = webgpuMs(gpuWork);
    const saving = this.#cpuCalibration.correct(cpuWork, cpuMs) - this.#gpuCalibration.correct(gpuWork, gpuMs);
    this.#missedMs += Math.max(0, saving);
    if (this.#missedMs > GPU_START_MS) this.#startOnce();
    if (saving > GPU_START_MS) await this.#starting;

    const gpu = saving > 0 && !this.#gpuRuledOut ? this.#gpu : undefined;
    const start = performance.now();
    if (!gpu) {
      const result = await this.#runOn(this.#cpu, task);
      this.#cpuCalibration.learn(cpuWork, cpuMs, performance.now() - start);
      return result;
    }
    try {
      const result = await this.#runOn(gpu, task);
      this.#gpuCalibration.learn(gpuWork, gpuMs, performance.now() - start);
      return result;
    } catch (error) {
      if (!(error instanceof BackendError)) throw error;
      if (!this.#gpuRuledOut) this.#warn(this.#goingOnAfter(error));
      this.#gpuRuledOut = true;
      return this.#runOn(this.#cpu, task);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#starting]);
    await Promise.all([this.#cpu.close(), this.#gpu?.close()]);
  }

  #runOn<Result>(backend: Backend, task: Task<Result>): Promise<Result> {
    this.current = backend.name;
    return task.run(backend);
  }

  #startOnce(): void {
    this.#starting ??= this.#start();
    // If the caller's `onWarning` throws, that shows where this is awaited, and must not end the process before.
    this.#starting.catch(() => {});
  }

  /** Having no GPU is usual, and worth a warning only here, where one would have saved time. */
  async #start(): Promise<void> {
    let warning = NO_GPU;
    const gpu = await this.#open().catch((error: Error) => {
      if (process.env.STANCEGRAPH_GPU) warning = this.#goingOnAfter(error);
      return undefined;
    });
    this.#gpuRuledOut = !gpu || (gpu.adapter.software && this.#cpu.name === "native");
    if (this.#gpuRuledOut) await gpu?.close();
    else this.#gpu = gpu;
    if (this.#gpuRuledOut) this.#warn(warning);
  }

  #goingOnAfter(error: Error): string {
    return `${error.message} Going on with the ${this.#cpu.name} back end.`;
  }
}
