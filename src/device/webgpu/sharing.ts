// An engine and all encoders share one device, and its thread. Two engines never do, as each needs `Gpu.stop` to itself.
import { GpuError } from "../../base/errors.js";
import { Gpu } from "./gpu.js";
import type { Adapter } from "./protocol.js";

export interface OpenGpu {
  gpu: Gpu;
  adapter: Adapter;
  release(): Promise<void>;
}

/** A device that nobody else uses. */
export async function ownGpu(gpu = new Gpu()): Promise<OpenGpu> {
  const { adapter, error } = await gpu.send({ op: "open" });
  if (adapter) return { gpu, adapter, release: () => gpu.close() };
  await gpu.close();
  throw new GpuError(`The webgpu back end cannot run: ${error?.replace(/\.$/, "")}.`);
}

interface Shared {
  gpu: Gpu;
  opened: Promise<OpenGpu>;
  users: number;
  hadEngine: boolean;
}

const inUse = new Set<Shared>();

function start(): Shared {
  const gpu = new Gpu();
  return { gpu, opened: ownGpu(gpu), users: 0, hadEngine: false };
}

/** The device closes when its last user has released it. */
export async function shareGpu(user: "engine" | "tensors"): Promise<OpenGpu> {
  const isEngine = user === "engine";
  const shared = [...inUse].findLast(({ gpu, hadEngine }) => gpu.usable && !(isEngine && hadEngine)) ?? start();
  inUse.add(shared);
  shared.users++;
  shared.hadEngine ||= isEngine;
  let released: Promise<void> | undefined;
  async function leave(): Promise<void> {
    if (--shared.users > 0) return;
    inUse.delete(shared);
    await shared.gpu.close();
  }
  const opened = await shared.opened.catch((error) => {
    inUse.delete(shared);
    throw error;
  });
  return { ...opened, release: () => (released ??= leave()) };
}
