import { afterAll, beforeAll, describe, expect } from "vitest";
import { createEngine } from "../../src/engine/index.ts";

const dist = new URL("../../dist/engine/", import.meta.url);

/** The start of a program that runs in a process of its own. */
export const IMPORTS = `
  import { createEngine, diagnose } from "${dist}index.js";
  import { randomGraph } from "${dist}random-graph.js";`;

/** Set under the sanitizers, which check only the addon. */
const nativeOnly = Boolean(process.env.TEST_NATIVE_ONLY);

/** Without an adapter CI fails, and elsewhere the tests skip and say so. */
async function findWebGpu() {
  try {
    await (await createEngine({ backend: "webgpu" })).close();
    return true;
  } catch (error) {
    if (process.env.CI === "true") throw error;
    process.stderr.write(`\n*** SKIPPING THE WEBGPU TESTS: ${error.message} ***\n\n`);
    return false;
  }
}

export const hasWebGpu = !nativeOnly && (await findWebGpu());

/** Runs `tests` on each back end. They get an object whose `engine` is open while they run. */
export function onBackends(backends, tests) {
  for (const backend of nativeOnly ? ["native"] : backends) {
    describe.skipIf(backend === "webgpu" && !hasWebGpu)(backend, () => {
      const context = { backend, engine: undefined };
      beforeAll(async () => {
        context.engine = await createEngine({ backend });
      });
      afterAll(() => context.engine.close());
      tests(context);
    });
  }
}

export const reference = await createEngine({ backend: "js" });

/** Transfers the array's buffer away, and gives its bytes as their new owner has them. */
export function detach({ buffer }) {
  return new Uint8Array(structuredClone(buffer, { transfer: [buffer] }));
}

function largest(values) {
  return values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
}

function gaps({ accept, reject }) {
  return accept.map((value, i) => value - reject[i]);
}

/** Within `share` of the largest expected value. */
export function expectNear(actual, expected, share = 2e-5, scale = largest(expected)) {
  expect(actual.length).toBe(expected.length);
  expect(largest(Float64Array.from(expected, (value, i) => value - actual[i]))).toBeLessThanOrEqual(share * scale);
}

/** The engine's promise: scores to 2e-5 of the largest, and Accept minus Reject to 1e-3 of the largest such gap. */
export function expectAcs(actual, expected) {
  const scale = Math.max(largest(expected.accept), largest(expected.reject));
  expectNear(actual.accept, expected.accept, 2e-5, scale);
  expectNear(actual.reject, expected.reject, 2e-5, scale);
  // Where the true gaps are all zero, float64's own rounding is what is left of them.
  expectNear(gaps(actual), gaps(expected), 1e-3, Math.max(largest(gaps(expected)), 1e-9 * scale));
}
