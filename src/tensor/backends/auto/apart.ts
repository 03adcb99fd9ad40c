// Untried kernels run in a process of their own, so that a driver which crashes or hangs costs only one path.
import { BackendError } from "../../../base/errors.js";
import { Gpu } from "../../../device/webgpu/gpu.js";
import type { Adapter } from "../../../device/webgpu/protocol.js";
import { type OpenGpu, ownGpu } from "../../../device/webgpu/sharing.js";
import type { Backend } from "../../program.js";
import { openWebGpuBackend, type WebGpuOptions } from "../webgpu/backend.js";
import { offeredPaths, type Path } from "../webgpu/paths.js";

const PATIENCE_MS = 120_000;

export interface GpuApart {
  adapter: Adapter;
  paths(): Promise<Path[]>;
  /** Gives what `work` makes of a back end on the path, or why the GPU failed it. */
  attempt<T>(
    path: Path,
    work: (backend: Backend) => Promise<T>,
    options?: WebGpuOptions,
  ): Promise<T | { fault: string }>;
}

function patiently<T>(gpu: Gpu, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => gpu.abandon("the driver did not answer"), PATIENCE_MS);
  return work.finally(() => clearTimeout(timer));
}

function start(): Promise<OpenGpu> {
  const gpu = new Gpu(true);
  return patiently(gpu, ownGpu(gpu));
}

export async function withGpuApart<T>(use: (apart: GpuApart) => Promise<T>): Promise<T> {
  let on = await start();
  const stop = (): Promise<void> => patiently(on.gpu, on.release());
  async function alive(): Promise<Gpu> {
    if (on.gpu.usable) return on.gpu;
    await stop();
    on = await start();
    return on.gpu;
  }
  return use({
    adapter: on.adapter,
    async paths() {
      const gpu = await alive();
      const { features } = await patiently(gpu, gpu.send({ op: "features" }));
      return offeredPaths(features ?? { dotProducts: false, half: false, units: [], subgroupSize: 0 });
    },
    async attempt(path, work, options) {
      try {
        const gpu = await alive();
        const backend = await openWebGpuBackend(path, { ...options, on });
        return await patiently(gpu, work(backend).finally(backend.close));
      } catch (error) {
        if (error instanceof BackendError) return { fault: error.message.replace(/\.$/, "") };
        throw error;
      }
    },
  }).finally(stop);
}
