export { BackendError, InputError } from "../base/errors.js";
export { type Diagnosis, diagnose } from "./diagnose.js";
export { createEngine } from "./engine.js";
export { LINK_MODELS, type LinkModel, postWidth, relationWidth } from "./link-models.js";
export * from "./types.js";
