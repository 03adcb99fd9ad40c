// What every WebGPU device allows, and what is assumed of one that has not been timed yet.

/** Along one axis of a dispatch. */
export const MOST_GROUPS = 65535;
/** In one binding of a buffer. */
export const DEFAULT_BINDING_BYTES = 2 ** 27;
/** Instructions a millisecond: a slow integrated GPU, and a software driver. */
export const FIRST_RATES = { hardware: 1e8, software: 1e6 };
