import { inSlices, type Steps } from "../base/pace.js";
import { addonIfBuilt } from "./addon.js";

const PAGE_BYTES = 4096;
const HUGE_PAGE_BYTES = 2 << 20;

/** Makes the first use of a large, fresh array several times cheaper. */
export function preferHugePages({ buffer, byteOffset, byteLength }: ArrayBufferView): void {
  if (byteLength >= HUGE_PAGE_BYTES) addonIfBuilt()?.preferHugePages(new Uint8Array(buffer, byteOffset, byteLength));
}

/**
 * Touches each page of large, fresh arrays. The system hands pages over on first use, which takes longer than filling
 * them, so it is best paid while waiting for a back end.
 */
export function* prefault(arrays: readonly (Float32Array | Float64Array | Uint32Array)[]): Steps {
  for (const array of arrays) {
    if (array.byteLength < HUGE_PAGE_BYTES) continue;
    preferHugePages(array);
    yield* inSlices(array.length, HUGE_PAGE_BYTES / array.BYTES_PER_ELEMENT, (from, to) => {
      for (let i = from; i < to; i += PAGE_BYTES / array.BYTES_PER_ELEMENT) array[i] = 0;
    });
  }
}
