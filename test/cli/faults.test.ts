// Kills, full disks and second writers end in the right result or a clear message, with nothing lost.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterAll, describe, expect, test } from "vitest";
import { withLock } from "../../src/base/lock.js";
import { InputError, loadModel, ResourceError, readPosts, train, writeRows } from "../../src/index.js";
import { writeModelFolder } from "../../src/model/model-folder.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const KILLER = new URL("kill-at.js", import.meta.url).href;
const path = scratchPaths();
const FAST = { preset: "fast", encoder: tinyModel("bert") } as const;
await (await train(demoFile("train"), { ...FAST, out: path("model") })).close();
const posts = await readPosts(demoFile("test"));

function copyOfModel(folder) {
  cpSync(path("model"), path(folder, "model"), { recursive: true });
  return path(folder, "model");
}

async function withModel(folder, use) {
  const model = await loadModel(folder, { backend: "js" });
  return Promise.resolve(use(model)).finally(model.close);
}

/** Kills the command at each of its changes in turn, until it gets through. Gives what `look` saw after each. */
async function killEverywhere(name, args, look) {
  const seen = [];
  for (let at = 1; ; at++) {
    const model = copyOfModel(`${name}${at}`);
    const env = { ...process.env, KILL_AT: String(at) };
    const { status, signal } = spawnSync(process.execPath, ["--import", KILLER, MAIN, ...args(model)], { env });
    seen.push(await withModel(model, look));
    if (status === 0) return seen;
    expect(signal).toBe("SIGKILL");
    // Whatever it left is no bar to the next run, which clears it away.
    await (await train(posts, { system: "random", out: model })).close();
    expect(readdirSync(path(`${name}${at}`))).toEqual(["model"]);
  }
}

test("train, killed at any point, leaves the old model or the new one", async () => {
  const args = (model) => ["train", demoFile("train"), "--system", "random", "--out", model];
  const seen = await killEverywhere("train", args, ({ info }) => info.settings.system);
  expect(seen.join(" ")).toMatch(/^(lacrscore ){5,}(random ){2,}random$/);
});

test("learn, killed at any point, has added all posts or none", async () => {
  const known = (model) => posts.filter(model.wasTrainedOn).length;
  const seen = await killEverywhere("learn", (model) => ["learn", model, demoFile("test")], known);
  expect(seen.join(" ")).toMatch(/^(0 ){3,}(33 )+33$/);
});

test("predict, killed at any point, leaves the old rows or the new ones, and a second run gives the same", async () => {
  const many = Array.from({ length: 70 }, (_, at) => ({ ...posts[at % 33], id: String(at) }));
  const [input, out] = [path("many.jsonl"), path("killed", "rows.jsonl")];
  await writeRows(input, [many]);
  await withModel(path("model"), async ({ predictToFile }) => {
    await predictToFile(input, out);
    const whole = readFileSync(out, "utf8");
    const args = [
      "--import",
      KILLER,
      MAIN,
      "predict",
      input,
      "--model",
      path("model"),
      "--backend",
      "js",
      "--out",
      out,
    ];
    let [at, status] = [0, null];
    while (status !== 0) {
      writeFileSync(out, "old");
      ({ status } = spawnSync(process.execPath, args, { env: { ...process.env, KILL_AT: String(++at) } }));
      expect([null, 0]).toContain(status);
      expect(["old", whole]).toContain(readFileSync(out, "utf8"));
      await predictToFile(input, out);
      expect(readFileSync(out, "utf8")).toBe(whole);
      expect(readdirSync(path("killed"))).toEqual(["rows.jsonl"]);
    }
    expect(at).toBeGreaterThan(6);
  });
});

describe("in a read-only folder", () => {
  const [model, locked] = [copyOfModel("locked"), (name) => path("locked", name)];
  for (const name of ["old.csv", "old.html"]) writeFileSync(locked(name), "mine");
  writeFileSync(path("protected.csv"), "mine", { mode: 0o444 });
  for (const folder of [model, locked("")]) chmodSync(folder, 0o555);
  afterAll(() => spawnSync("chmod", ["-R", "u+w", locked("")]));

  /** Permissions do not bind root, until it gives up that right. */
  function run(args) {
    const bound = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];
    const [command, ...rest] = [...bound, process.execPath, MAIN, ...args];
    return spawnSync(command, rest, { encoding: "utf8", env: { ...process.env, STANCEGRAPH_CACHE: locked("cache") } });
  }

  test("a model still predicts", () => {
    expect(
      run(["predict", demoFile("test"), "--model", model])
        .stdout.trim()
        .split("\n"),
    ).toHaveLength(33);
  });

  test.each([
    ["a model", ["train", demoFile("train"), "--out", locked("new")]],
    ["checkpoints", ["train", demoFile("train"), "--out", path("free"), "--checkpoints", locked("kept")]],
    ["learning", ["learn", model, demoFile("test")]],
    ["rows", ["search", demoFile("test"), "--claim", "bike", "--method", "bm25", "--out", locked("old.csv")]],
    ["a protected file", ["prepare", demoFile("test"), "--out", path("protected.csv")]],
    ["a page", ["report", demoFile("test"), "--out", locked("old.html")]],
    ["a download", ["train", demoFile("train"), "--out", path("free")]],
  ])("%s is refused before the work", (_, args) => {
    const { status, stderr } = run(args);
    expect(stderr).toMatch(/^error: .* cannot be written.*\n$/);
    expect(status).toBe(2);
  });
});

test("an open model gives its own rows after its folder is replaced", async () => {
  const model = copyOfModel("replaced");
  const rows = await withModel(model, ({ predict }) => predict(posts));
  await withModel(model, async ({ predict }) => {
    await (await train(posts, { system: "random", out: model })).close();
    expect(await predict(posts)).toEqual(rows);
  });
});

test("a model whose weights are written over while it is open gives an error, and no wrong rows", async () => {
  const model = copyOfModel("overwritten");
  await withModel(model, async ({ predict }) => {
    const file = `${model}/encoder-1/model.safetensors`;
    writeFileSync(file, readFileSync(file).reverse());
    await expect(predict(posts)).rejects.toThrow(/written over/);
  });
});

test.each([
  ["train", (model) => ["train", demoFile("train"), "--preset", "fast", "--encoder", FAST.encoder, "--out", model]],
  ["learn", (model) => ["learn", model, demoFile("test")]],
  ["predict", (model) => ["predict", demoFile("train"), "--model", model, "--out", `${model}.csv`]],
  ["prepare", (model) => ["prepare", demoFile("train"), "--out", `${model}.csv`]],
])("%s on a full disk says so, and leaves what was there", async (name, args) => {
  const model = copyOfModel(`full ${name}`);
  writeFileSync(`${model}.csv`, "mine");
  const limited = ["-c", 'ulimit -f 4; exec "$@"', "sh", process.execPath, MAIN, ...args(model)];
  const { status, stderr } = spawnSync("sh", limited, { encoding: "utf8" });
  expect(stderr).toMatch(/^error: .*(the disk is full|a folder with room)/m);
  expect(status).toBe(1);
  expect(readFileSync(`${model}.csv`, "utf8")).toBe("mine");
  expect(readFileSync(`${model}/graphs.safetensors`).equals(readFileSync(path("model", "graphs.safetensors")))).toBe(
    true,
  );
});

test("a second writer of a model or of an output is refused, and the first finishes", async () => {
  const model = copyOfModel("writers");
  await writeModelFolder(model, async (draft) => {
    await expect(train(posts, { system: "random", out: model })).rejects.toThrow(ResourceError);
    cpSync(path("model"), draft, { recursive: true });
  });
  await withModel(model, async ({ predictToFile }) => {
    const out = path("writers", "rows.csv");
    await withLock({ folder: path("writers"), name: "rows.csv" }, () =>
      expect(predictToFile(posts, out)).rejects.toThrow(/Another run is writing/),
    );
    expect(await predictToFile(posts, out)).toBe(33);
  });
});

test("of two that learn at once, one is told, and the other's posts are kept", async () => {
  const model = copyOfModel("learners");
  const both = await Promise.all([loadModel(model), loadModel(model)]);
  const results = await Promise.allSettled(both.map((one, at) => one.learn([posts[at]]).finally(one.close)));
  expect(results.find(({ status }) => status === "rejected").reason).toBeInstanceOf(ResourceError);
  const kept = await withModel(model, ({ wasTrainedOn }) => posts.slice(0, 2).map(wasTrainedOn));
  expect(kept).toEqual(results.map(({ status }) => status === "fulfilled"));
});

test("a lock from an earlier process with our number does not hold", async () => {
  mkdirSync(path("stale"));
  const lock = { folder: path("stale"), name: "x", onWait: () => expect.unreachable() };
  const [ticket] = await withLock(lock, async () => readdirSync(path("stale")));
  writeFileSync(path("stale", ticket), "");
  utimesSync(path("stale", ticket), 0, Date.now() / 1000 - process.uptime() - 1);
  expect(await withLock(lock, async () => readdirSync(path("stale")))).not.toContain(ticket);
});

test("arguments of the wrong kind are InputErrors", async () => {
  const library = await import("../../src/index.js");
  const file = demoFile("test");
  await withModel(path("model"), async (model) => {
    const calls = [
      ...[
        "train",
        "loadModel",
        "evaluate",
        "compare",
        "readPosts",
        "readClaims",
        "search",
        "report",
        "prepare",
        "drawSample",
      ].flatMap((name) => [() => library[name](), () => library[name](42, {}), () => library[name](file, null)]),
      ...["predict", "predictToFile", "learn", "save", "wasTrainedOn"].map((name) => () => model[name]()),
      () => model.predict(file, { onProgress: 1 }),
      () => library.writeRows(1, []),
    ];
    for (const [at, call] of calls.entries())
      await expect((async () => call())(), `call ${at}`).rejects.toThrow(InputError);
  });
});
