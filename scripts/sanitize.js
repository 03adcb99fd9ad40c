// Runs the addon's tests under AddressSanitizer and ThreadSanitizer, on Linux with GCC.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, run } from "./run.js";

// GCC 12's sanitizers guess the size of a library's thread-local block from its address, and now and then abort on a wrong guess:
// https://github.com/google/sanitizers/issues/1322. The block comes from malloc, so they watch it without the guess.
const NO_GUESS = "intercept_tls_get_addr=0";
const SANITIZERS = [
  // Node keeps memory until it exits, so leak reports would be about Node.
  { name: "address", library: "libasan.so", env: { ASAN_OPTIONS: `detect_leaks=0 ${NO_GUESS}` } },
  // Node itself is not instrumented, so its own synchronisation cannot be seen.
  {
    name: "thread",
    library: "libtsan.so",
    env: { TSAN_OPTIONS: `halt_on_error=1 ignore_noninstrumented_modules=1 ${NO_GUESS}` },
  },
];
const TESTS = ["acs", "links", "calls", "input", "native"].map((name) => `test/engine/${name}.test.ts`);
TESTS.push("test/tensor/operations.test.ts", "test/tensor/adamw.test.ts");

/** @param {string} library */
const pathOf = (library) => execFileSync("c++", [`-print-file-name=${library}`], { encoding: "utf8" }).trim();

for (const { name, library, env } of SANITIZERS) {
  const out = join(ROOT, ".cache", `build-${name}`);
  run(["cmake-js", "build", "--log-level=error", `--out=${out}`, `--CDSANITIZE=${name}`]);
  const sanitized = {
    ...process.env,
    ...env,
    LD_PRELOAD: `${pathOf(library)} ${pathOf("libstdc++.so")}`,
    STANCEGRAPH_ADDON: join(out, "Release/stancegraph.node"),
    TEST_NATIVE_ONLY: "1",
  };
  // GCC 12's sanitizers need the addresses that newer kernels would randomise.
  run(["setarch", "-R", "node", "node_modules/vitest/vitest.mjs", "run", ...TESTS], {
    env: sanitized,
    stdio: "inherit",
  });
}
