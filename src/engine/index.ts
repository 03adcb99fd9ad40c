export { type Diagnosis, diagnose } from "./diagnose.js";
export { createEngine } from "./engine.js";
export { BackendError, InputError } from "./errors.js";
export { LINK_MODELS, type LinkModel, postWidth, relationWidth } from "./link-models.js";
export * from "./types.js";
