import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const path = scratchPaths();
const model = path("model");
const run = (args: string[], input?: string, env = process.env) =>
  spawnSync(process.execPath, [MAIN, ...args], { encoding: "utf8", input, env, maxBuffer: 1e8 });
const rowsOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

beforeAll(() => {
  const { status, stdout, stderr } = run([
    "train",
    demoFile("train"),
    "--preset",
    "fast",
    "--encoder",
    tinyModel("bert"),
    "--out",
    model,
  ]);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: "" });
});

test("the demo trains, labels and scores its sample, and says what the sample is", () => {
  const { status, stdout } = run(["demo", "--out", path("demo.html")]);
  expect(status).toBe(0);
  expect(readFileSync(path("demo.html"), "utf8")).toMatch(/33 posts on 3 claims.*Model: lacrscore fast/s);
  expect(stdout).toMatch(/model-written, model-labelled.*Accept +0\.\d+.*claimMeanF1 +0\.[6-9]/s);
});

test("predict needs neither cache nor hub, and evaluate gives its table the model's own score", () => {
  const offline = { ...process.env, STANCEGRAPH_CACHE: path("empty"), HF_ENDPOINT: "not a URL" };
  expect(run(["predict", demoFile("test"), "--model", model, "--out", path("rows.csv")], "", offline).status).toBe(0);
  const [byModel, byRows] = [
    ["--model", model],
    ["--predictions", path("rows.csv")],
  ].map((how) => JSON.parse(run(["evaluate", demoFile("test"), ...how, "--json"]).stdout));
  expect(byModel.posts).toBe(33);
  expect(byRows).toMatchObject({ posts: 33, macroF1: byModel.macroF1, claimMeanF1: byModel.claimMeanF1 });
});

test("with no model, standard input is labelled by inference, and keeps its other columns", () => {
  const claims = ["--claim", "Tea is good", "--claim", "Coffee is good"];
  const { stdout } = run(
    ["predict", "-", ...claims, "--encoder", tinyModel("roberta")],
    "id,text,label\n007,I love tea,5\n",
  );
  expect(rowsOf(stdout)).toMatchObject([
    { id: "007", claim: "Tea is good", input_label: "5", probabilities: { none: expect.any(Number) } },
    { id: "007", claim: "Coffee is good" },
  ]);
});

test("evaluate warns of blank stances, conflicting labels and posts that were trained on", () => {
  const twin = "0,Schools should ban phones,Does anyone know?";
  writeFileSync(path("odd.csv"), `${readFileSync(demoFile("train"))}${twin},accept\n${twin},reject\n${twin},\n`);
  const { stdout, stderr } = run(["evaluate", path("odd.csv"), "--model", model]);
  expect(stdout).toContain("101 posts");
  expect(stderr).toMatch(/1 of 102 posts have a blank stance.*conflicting labels.*trained on 84 of/s);
});

test("learn adds posts to the model's folder", () => {
  expect(run(["learn", model, demoFile("test")]).stdout).toMatch(/^Added 33 posts and 0 claims/);
  expect(run(["learn", model, demoFile("test")]).stdout).toMatch(/^Added 0 posts/);
});

test("a predict that was killed goes on to the same output", async () => {
  writeFileSync(path("many.txt"), Array.from({ length: 4000 }, (_, at) => `Post ${at} on bikes\n`).join(""));
  const args = ["predict", path("many.txt"), "--model", model];
  const child = spawn(process.execPath, [MAIN, ...args, "--out", path("many.jsonl")], { stdio: "ignore" });
  const watcher = watch(
    path(),
    (event, file) => event === "change" && file?.endsWith(".resume") && child.kill("SIGKILL"),
  );
  await once(child, "exit").finally(() => watcher.close());
  expect(readdirSync(path())).not.toContain("many.jsonl");
  expect(run([...args, "--out", path("many.jsonl")]).status).toBe(0);
  expect(readFileSync(path("many.jsonl"), "utf8") === run(args).stdout).toBe(true);
  expect(readdirSync(path()).filter((name) => name.startsWith("."))).toEqual([]);
});

test.each([
  [["train", demoFile("train")], /--out/],
  [["train", "missing.csv", "--out", path("other")], /missing.csv/],
  [["predict", "missing.csv", "--claim", "Tea", "--encoder", path("never looked for")], /missing.csv/],
  [["predict", demoFile("test"), "--model", path()], /is not a model/],
  [["predict", path("rows.csv"), "--model", model, "--out", path("rows.csv")], /is an input too/],
  [["evaluate", demoFile("test")], /--model and --predictions/],
])("mistake %# exits with 2 and one sentence", (args, message) => {
  const { status, stdout, stderr } = run(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});
