// Where a run's encoders are. Under `auto` they start on the CPU, and move to a GPU once there is enough work for that to
// pay. After a GPU has failed they are on the CPU for good.
import { BackendError, GpuError } from "../../base/errors.js";
import type { OnProgress } from "../../base/progress.js";
import type { Warn } from "../../base/warnings.js";
import { addonIfBuilt, warnIfNoAddon } from "../../device/addon.js";
import type { Backend, Precision } from "../program.js";
import { choosePath } from "./auto/choice.js";
import { mayHaveGpu, type Survey } from "./auto/survey.js";
import { type CpuOptions, openCpuBackend, precisionOf, threadsOf } from "./cpu.js";
import type { Path } from "./webgpu/paths.js";

/** Starting a GPU and loading a model on it takes a few seconds, and its first trial more. */
const SECONDS_WORTH_A_GPU = 10;
/** Multiply-adds a second on one thread, roughly. */
const CPU_RATES = { int8: 1e11, float32: 3e10, js: 1e9 };
const TOKENS_IN_A_ROW = 50;

export type Device = "cpu" | "gpu";

export interface BackendOptions extends CpuOptions {
  /** Default: the CPU. */
  device?: Device | "auto";
  onWarning?: Warn;
  /** Told of downloads, and of a GPU's trial. */
  onProgress?: OnProgress;
  /** Shared by all the encoders of a run. Default: a new one. */
  placement?: Placement;
}

/** What all results of runs with these options are in. Saved results may serve only runs with the same promise. */
export function promisedPrecision(options: BackendOptions): Precision | "any" {
  const { device = "cpu", precision } = options;
  return device === "cpu" ? precisionOf(options) : (precision ?? "any");
}

type Surveyor = (options: BackendOptions) => Promise<Survey | undefined>;

async function surveyMachine(options: BackendOptions): Promise<Survey | undefined> {
  if (options.device === "auto" && !mayHaveGpu()) return undefined;
  return (await import("./auto/remembered.js")).survey(options);
}

export class Placement {
  /** There is none on the CPU. */
  path: Path | undefined;
  readonly #options: BackendOptions;
  readonly #survey: Surveyor;
  #settling: Promise<void> | undefined;
  #costOfToken = 0;
  #spent = 0;

  /** A GPU that was asked for by name is found at once. */
  static async of(options: BackendOptions): Promise<Placement> {
    const placement = options.placement ?? new Placement(options);
    await placement.expect(0);
    return placement;
  }

  constructor(options: BackendOptions, survey = surveyMachine) {
    this.#options = options;
    this.#survey = survey;
  }

  get device(): Device {
    return this.path ? "gpu" : "cpu";
  }

  get precision(): Precision {
    return this.path?.precision ?? precisionOf(this.#options);
  }

  /** Counts an open encoder, by its multiply-adds for a token, until the function is called. */
  join(costOfToken: number): () => void {
    this.#costOfToken += costOfToken;
    return () => {
      this.#costOfToken -= costOfToken;
    };
  }

  /** Tells of a job for all open encoders before it starts, so that all its rows come from one device. */
  async expectRows(rows: number): Promise<void> {
    if (this.#costOfToken > 0) await this.expect(rows * TOKENS_IN_A_ROW * this.#costOfToken);
  }

  /** The same for a job of so many multiply-adds. */
  async expect(cost: number): Promise<void> {
    const { device } = this.#options;
    const kind = !addonIfBuilt() ? "js" : precisionOf(this.#options) === "int8" ? "int8" : "float32";
    const seconds = (this.#spent + cost) / CPU_RATES[kind] / threadsOf(this.#options);
    if (device === "gpu" || (device === "auto" && seconds > SECONDS_WORTH_A_GPU)) this.#settling ??= this.#settle();
    await this.#settling;
  }

  /** Does `work` of this cost. If a GPU fails it, it is done again, from its start, on the CPU. */
  async run<T>(cost: number, work: (path: Path | undefined) => Promise<T>): Promise<T> {
    const expected = this.expect(cost);
    this.#spent += cost;
    await expected;
    const { path } = this;
    try {
      return await work(path);
    } catch (error) {
      if (!path || !(error instanceof GpuError)) throw error;
      if (this.path) this.#stayOnCpu(error.message);
      return work(undefined);
    }
  }

  async open(path: Path | undefined): Promise<Backend> {
    if (!path) warnIfNoAddon(this.#options.onWarning);
    return path ? (await import("./webgpu/backend.js")).openWebGpuBackend(path) : openCpuBackend(this.#options);
  }

  async #settle(): Promise<void> {
    const byName = this.#options.device === "gpu";
    const found = await this.#survey(this.#options).catch((error) => {
      if (!(error instanceof GpuError)) throw error;
      if (byName) throw new BackendError(error.message.replace("the native back end", "--device cpu"));
      // Having no GPU is usual.
      if (process.env.STANCEGRAPH_GPU) this.#stayOnCpu(error.message);
    });
    if (!found) return;
    const { path, fault } = choosePath(found, this.#options);
    this.path = path;
    // The CPU has int8 too, so that much can be kept to.
    if (fault && byName && this.#options.precision !== "int8") throw new BackendError(`${fault} Use --device cpu.`);
    if (fault) this.#stayOnCpu(fault);
  }

  #stayOnCpu(reason: string): void {
    this.path = undefined;
    this.#options.onWarning?.(`${reason} The encoders go on with the CPU.`);
  }
}
