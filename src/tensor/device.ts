import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const PROBE = fileURLToPath(new URL("../../dist/tensor/gpu-probe.js", import.meta.url));
const PROBE_LIMIT_MS = 30_000;
/** On Linux a GPU is reached through one of these. Most servers have none, and are spared the probe. */
const LINUX_DEVICES = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];

let found: Promise<boolean> | undefined;

/** Whether WebGPU has a GPU that is not a software driver. A child process looks, as drivers print and may crash. */
export function hasRealGpu(): Promise<boolean> {
  found ??= new Promise((resolve) => {
    if (process.platform === "linux" && !LINUX_DEVICES.some((device) => existsSync(device))) resolve(false);
    else execFile(process.execPath, [PROBE], { timeout: PROBE_LIMIT_MS }, (error) => resolve(!error));
  });
  return found;
}
