import { globals } from "webgpu";

export const {
  GPUBufferUsage: USAGE,
  GPUMapMode: MAP,
  GPUShaderStage: STAGE,
} = globals as {
  GPUBufferUsage: typeof GPUBufferUsage;
  GPUMapMode: typeof GPUMapMode;
  GPUShaderStage: typeof GPUShaderStage;
};
