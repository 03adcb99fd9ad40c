import { BackendError } from "../base/errors.js";
import type { Adapter } from "../device/webgpu/protocol.js";
import { openWebGpu } from "./chooser.js";
import { NativeBackend } from "./native/backend.js";

/** What a back end found, or why it cannot run and how to mend that. */
type Finding<Found> = (Found & { error?: undefined }) | { error: string };

export interface Diagnosis {
  native: Finding<{ instructionSet: string; threads: number }>;
  webgpu: Finding<Adapter>;
  /** The names of all WebGPU adapters, as `STANCEGRAPH_GPU` numbers them from 0. */
  adapters: string[];
}

async function find<Found>(look: () => Promise<Found>): Promise<Found | { error: string }> {
  return look().catch((error) => (error instanceof BackendError ? { error: error.message } : Promise.reject(error)));
}

async function listAdapters(): Promise<string[]> {
  const gpu = new (await import("../device/webgpu/gpu.js")).Gpu();
  const { adapters = [] } = await gpu.send({ op: "list" });
  await gpu.close();
  return adapters;
}

/** Opens and closes each back end that depends on the machine. */
export async function diagnose(): Promise<Diagnosis> {
  const native = await find(async () => {
    const backend = new NativeBackend();
    await backend.close();
    return { instructionSet: backend.instructionSet, threads: backend.threads };
  });
  const webgpu = await find(async () => {
    const backend = await openWebGpu();
    await backend.close();
    return backend.adapter;
  });
  return { native, webgpu, adapters: await listAdapters() };
}
