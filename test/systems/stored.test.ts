// A model that one release wrote opens in every later one, and a damaged model is refused.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { InputError, loadModel } from "../../src/index.js";
import { FORMAT_VERSION, filesOf } from "../../src/model/manifest.js";
import { readState, writeState } from "../../src/systems/lacrscore/state.js";
import { scratchPaths } from "../encoder/support.js";

const path = scratchPaths();
const fixture = (version, name) => fileURLToPath(new URL(`fixtures/format-${version}/${name}`, import.meta.url));
const nearly = (rows, hash) =>
  JSON.parse(JSON.stringify(rows), (key, value) => {
    if (key.endsWith("model")) return `${value.replace(/, [\da-f]{24}$/, "")}, ${hash}`;
    return typeof value === "number" ? expect.closeTo(value, 3) : value;
  });

for (let version = 1; version <= FORMAT_VERSION; version++) {
  const expected = JSON.parse(await readFile(fixture(version, "rows.json"), "utf8"));
  test.each(Object.keys(expected))(`format ${version}: %s gives the rows that it gave then`, async (name) => {
    const options = { parses: fixture(version, "parses.conllu"), device: "cpu", precision: "float32" } as const;
    const model = await loadModel(fixture(version, name), options);
    const posts = expected[name].map(({ id, claim, text }) => ({ id, claim, text }));
    const rows = await model.predict(posts, { evidence: expected[name][0].evidence?.length }).finally(model.close);
    expect(rows).toMatchObject(nearly(expected[name], model.hash));
  });
}

test("a model with a kind of view that this version lacks is refused", async () => {
  const copy = path("other view");
  await cp(fixture(FORMAT_VERSION, "lacrscore"), copy, { recursive: true });
  const { state } = await readState(copy);
  Object.assign(state.views[1], { kind: "thread" });
  await writeState(copy, state);
  await expect(loadModel(copy)).rejects.toThrow('has a "thread" view');
});

describe.each(["lacrscore", "dual-view", "random"])("a damaged %s model", async (name) => {
  const [whole, copy] = [fixture(FORMAT_VERSION, name), path(name)];
  const files = await filesOf(whole);
  await cp(whole, copy, { recursive: true });

  test.each([
    ["is missing", undefined],
    ["is empty", () => ""],
    ["is cut short", (bytes) => bytes.subarray(0, bytes.length / 2)],
    ["ends in zeros", (bytes) => Buffer.from(bytes).fill(0, Math.floor(bytes.length * 0.6))],
  ])("is refused when any file %s", async (_, damage) => {
    for (const file of files) {
      const [at, bytes] = [`${copy}/${file}`, await readFile(`${whole}/${file}`)];
      await (damage ? writeFile(at, damage(bytes)) : rm(at));
      const error = await loadModel(copy).catch((failure) => failure);
      expect(error, file).toBeInstanceOf(InputError);
      expect(error.message).toContain(file.split("/")[0]);
      await writeFile(at, bytes);
    }
  });

  test("is not one whose texts got Windows' line ends", async () => {
    for (const file of files.filter((one) => one.endsWith(".json")))
      await writeFile(`${copy}/${file}`, (await readFile(`${whole}/${file}`, "utf8")).replaceAll("\n", "\r\n"));
    const model = await loadModel(copy);
    expect(await model.predict([{ id: "1", claim: "Tea", text: "Tea!" }]).finally(model.close)).toHaveLength(1);
  });
});
