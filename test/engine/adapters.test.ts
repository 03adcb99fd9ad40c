import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { chooseAdapter } from "../../src/device/webgpu/dawn/choice.ts";
import { createEngine, diagnose } from "../../src/engine/index.ts";
import { randomGraph } from "../../src/engine/random-graph.ts";
import { run } from "../package/support.ts";
import { hasWebGpu, IMPORTS } from "./helpers.ts";

afterEach(() => vi.unstubAllEnvs());

test("an adapter is chosen by number or by name, and never mistaken for another", () => {
  const names = ["RTX 4090 D", "Radeon 780M", "RTX 4090", "Radeon 780M"];
  expect(["0", "1", "radeon", "780"].map((wanted) => chooseAdapter(wanted, names))).toEqual(
    [0, 1, 1, 1].map((i) => names[i]),
  );
  expect(() => chooseAdapter("2", names)).toThrow("would take adapter 0");
  expect(() => chooseAdapter("3", names)).toThrow("would take adapter 1");
  expect(() => chooseAdapter("4", names)).toThrow("the adapters are 0 (RTX 4090 D), 1 (Radeon 780M), 2");
  expect(() => chooseAdapter("0", [])).toThrow("no adapter was found");
});

describe.skipIf(!hasWebGpu)("STANCEGRAPH_GPU", () => {
  test("takes what diagnose lists", async () => {
    const { adapters, webgpu } = await diagnose();
    expect(webgpu.error).toBeUndefined();
    for (const wanted of ["0", adapters[0].toUpperCase()]) {
      vi.stubEnv("STANCEGRAPH_GPU", wanted);
      expect((await diagnose()).webgpu).toEqual(webgpu);
    }
  });

  test("that names no adapter is an error by name, and a warning under auto", async () => {
    vi.stubEnv("STANCEGRAPH_GPU", "abacus");
    const message = /STANCEGRAPH_GPU is "abacus", but the adapters are 0 \(.+\)\./;
    await expect(createEngine({ backend: "webgpu" })).rejects.toThrow(message);
    const engine = await createEngine({ threads: 1 });
    await engine.acs(randomGraph({ model: "transms", unknown: 36_000, known: 9 }), { method: "tiled" });
    expect(engine.warnings).toEqual([expect.stringMatching(message)]);
    await engine.close();
  });

  test.runIf(process.env.VK_DRIVER_FILES?.includes(".cache/vulkan/lavapipe"))(
    "does not mistake one of two like cards",
    async () => {
      const folder = mkdtempSync(join(tmpdir(), "drivers-"));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const twin = join(folder, "twin.json");
      // A second copy of the software driver is a second adapter with the same name.
      const manifest = JSON.parse(readFileSync(process.env.VK_DRIVER_FILES, "utf8"));
      copyFileSync(manifest.ICD.library_path, join(folder, "twin.so"));
      manifest.ICD.library_path = join(folder, "twin.so");
      writeFileSync(twin, JSON.stringify(manifest));
      const code = `${IMPORTS} const { adapters, webgpu } = await diagnose(); console.log(adapters.length, webgpu.error);`;
      const env = { VK_DRIVER_FILES: process.env.VK_DRIVER_FILES + delimiter + twin, STANCEGRAPH_GPU: "1" };
      expect(await run(code, env)).toMatch(/^2 .*would take adapter 0.*DRI_PRIME/);
    },
  );
});
