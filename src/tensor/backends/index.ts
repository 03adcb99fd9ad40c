// Heads and other small work open the CPU's back end. Encoders go through a placement, which may move them to a GPU.
export {
  type BackendStatus,
  backendStatus,
  openCpuBackend as openBackend,
  precisionOf,
  withCpuBackend as withBackend,
} from "./cpu.js";
export { type BackendOptions, type Device, Placement, promisedPrecision } from "./placement.js";
