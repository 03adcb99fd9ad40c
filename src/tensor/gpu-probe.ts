// A program that exits with 0 only where WebGPU has a real GPU.
import { WebGpuBackend } from "../engine/webgpu/backend.js";

const gpu = await WebGpuBackend.open();
process.exitCode = gpu.adapter.software ? 1 : 0;
await gpu.close();
