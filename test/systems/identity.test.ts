// A model is known by its content, so rows of one model never pass for another's.
import { cp, readdir, readFile, rm, stat, symlink, utimes, writeFile } from "node:fs/promises";
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { fileDigest } from "../../src/base/hash.js";
import { rememberedDigest } from "../../src/base/remembered-digest.js";
import { loadModel, loadNliModel, serve, train } from "../../src/index.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const path = scratchPaths();
const FAST = { preset: "fast", encoder: tinyModel("bert") } as const;
const model = await train(demoFile("train"), { ...FAST, out: path("model") });
afterAll(model.close);
const posts = Array.from({ length: 80 }, (_, at) => ({ id: `${at}`, claim: model.claims[0], text: `bike ${at} é` }));

/** Leaves the journal of the first 64 rows. */
async function stopEarly(one, out, options = {}) {
  const onProgress = ({ done }) => {
    if (done > 0) throw new Error("stopped");
  };
  await expect(one.predictToFile(posts, out, { ...options, onProgress })).rejects.toThrow("stopped");
}

/** Checks the rows of a second run, and gives the row that it started from. */
async function resume(one, out, options = {}) {
  const marks = [];
  await one.predictToFile(posts, out, { ...options, onProgress: ({ done }) => marks.push(done) });
  expect(JSON.parse(await readFile(out, "utf8"))).toEqual(await one.predict(posts, options));
  return marks[0];
}

async function replaceEncoder(folder, kind) {
  await rm(folder, { recursive: true, force: true });
  await cp(tinyModel(kind), folder, { recursive: true });
}

test("a copy has the same hash in rows and from the server, and learning changes it", async () => {
  await model.save(path("copy"));
  const copy = await loadModel(path("copy"));
  const nameInRows = async () => (await copy.predict(posts.slice(0, 1)))[0].model;
  expect(await nameInRows()).toBe(`lacrscore fast, trained on 84 posts, ${model.hash}`);
  await stopEarly(model, path("copy.json"));
  expect(await resume(copy, path("copy.json"))).toBe(64);

  await stopEarly(copy, path("copy.json"));
  await copy.learn(demoFile("test"));
  expect(copy.hash).not.toBe(model.hash);
  expect(await nameInRows()).toContain(copy.hash);
  expect(await resume(copy, path("copy.json"))).toBe(0);
  await copy.close();

  const server = await serve(path("copy"), { port: 0 });
  const answer = await fetch(`${server.url}/model`).then((response) => response.json());
  await server.close();
  expect(answer.hash).toBe(copy.hash);
});

test.each([
  ["an encoder's folder", (encoder) => loadNliModel({ encoder })],
  ["an nli model", (encoder) => train(demoFile("train"), { system: "nli", encoder, out: path("nli") })],
])("no row is reused when %s holds other weights at the same path", async (_, open) => {
  await replaceEncoder(path("encoder"), "bert");
  const first = await open(path("encoder"));
  await stopEarly(first, path("nli.json")).finally(first.close);
  await replaceEncoder(path("encoder"), "roberta");
  const second = await open(path("encoder"));
  expect(await resume(second, path("nli.json")).finally(second.close)).toBe(0);
});

test("no row is reused when the classifier of emotions has changed", async () => {
  const options = { emotion: path("emotions") };
  await replaceEncoder(options.emotion, "bert");
  await stopEarly(model, path("emotions.json"), options);
  await replaceEncoder(options.emotion, "roberta");
  const again = await loadModel(path("model"));
  expect(await resume(again, path("emotions.json"), options).finally(again.close)).toBe(0);
});

test("a damaged journal costs the rows from the damage on, and gives no wrong one", async () => {
  const [out, journal] = [path("damaged.json"), path(".damaged.json.resume")];
  await stopEarly(model, out);
  const whole = await readFile(journal);
  const damage = fc.asyncProperty(fc.nat(whole.length - 1), fc.constantFrom(1, 2, 128), async (at, bit) => {
    await writeFile(journal, Uint8Array.from(whole).with(at, whole[at] ^ bit));
    expect(await resume(model, out)).toBe(whole.subarray(0, at).filter((byte) => byte === 10).length);
  });
  await fc.assert(damage, { seed: 1, numRuns: 12 });

  await writeFile(path("mine.txt"), "mine");
  await symlink(path("mine.txt"), journal);
  expect(await resume(model, out)).toBe(0);
  expect(await readFile(path("mine.txt"), "utf8")).toBe("mine");
});

test("a large file's digest is remembered until the file changes, also to the same size and date", async () => {
  vi.stubEnv("STANCEGRAPH_CACHE", path("cache"));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  try {
    const file = path("weights");
    for (const byte of [1, 2]) {
      await writeFile(file, Buffer.alloc(2 ** 20, byte));
      await utimes(file, 1000, 1000);
      expect(await rememberedDigest(file)).toBe(await fileDigest(file));
    }
    const note = path("cache", "digests", ...(await readdir(path("cache", "digests"))));
    const { ino } = await stat(note);
    expect(await rememberedDigest(file)).toBe(await fileDigest(file));
    expect((await stat(note)).ino).toBe(ino);
  } finally {
    vi.useRealTimers();
    vi.unstubAllEnvs();
  }
});

test("another rate of tuning gives another model", async () => {
  const verdictWith = async (options) => {
    const trained = await train(demoFile("test"), { ...FAST, ...options });
    const [row] = await trained.predict(posts.slice(0, 1)).finally(trained.close);
    return row.probabilities;
  };
  const tuned = { preset: "paper", epochs: 1 };
  expect(await verdictWith({ ...tuned, rate: 0.01 })).not.toEqual(await verdictWith(tuned));
});
