import { readFileSync } from "node:fs";
import { packagePath } from "../../../base/package-path.js";
import type { Shader } from "../protocol.js";

export function compile(
  device: GPUDevice,
  { key, constants, files }: Shader,
  layout: GPUPipelineLayout | "auto",
): Promise<GPUComputePipeline> {
  const pieces = files.map((file) => readFileSync(packagePath(`shaders/${file}.wgsl`), "utf8"));
  const module = device.createShaderModule({ label: key, code: [constants, ...pieces].join("\n") });
  return device.createComputePipelineAsync({ label: key, layout, compute: { module } });
}
