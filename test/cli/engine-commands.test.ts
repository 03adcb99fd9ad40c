import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import golden from "../engine/golden.json";
import { expectAcs, hasWebGpu } from "../engine/helpers.ts";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");
const folder = mkdtempSync(join(tmpdir(), "stancegraph-"));
afterAll(() => rmSync(folder, { recursive: true }));

function cli(args, options = {}) {
  return spawnSync(process.execPath, [MAIN, ...args.split(" ")], { cwd: folder, encoding: "utf8", ...options });
}

function save(name, data) {
  writeFileSync(join(folder, name), data);
  return name;
}

const read = (name) => readFileSync(join(folder, name));

/** As NumPy and PyTorch write it. */
function safetensors(tensors, metadata) {
  const header = { __metadata__: metadata };
  let end = 0;
  for (const [name, [dtype, shape, data]] of Object.entries(tensors)) {
    header[name] = { dtype, shape, data_offsets: [end, end + data.byteLength] };
    end += data.byteLength;
  }
  const json = Buffer.from(JSON.stringify(header));
  const parts = Object.values(tensors).map(([, , data]) => Buffer.from(data.buffer));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...parts]);
}

describe("acs", () => {
  const expected = golden.find(({ graph }) => graph.model === "transms" && graph.pool);
  const { graph } = expected;
  const rows = (flat) =>
    Array.from({ length: flat.length / graph.dim }, (_, i) => flat.slice(i * graph.dim, (i + 1) * graph.dim));

  test.each([
    ["flat", JSON.stringify(graph)],
    ["the model spelt as in the paper", JSON.stringify({ ...graph, model: "TransMS" })],
    ["a row a post", JSON.stringify({ ...graph, known: rows(graph.known), unknown: rows(graph.unknown), core: null })],
    ["UTF-16, as PowerShell writes it", Buffer.from(`\ufeff${JSON.stringify(graph, null, 2)}`, "utf16le")],
  ])("scores JSON: %s", (_, data) => {
    expectAcs(JSON.parse(cli(`acs ${save("graph.json", data)}`).stdout), expected);
  });

  test("reads standard input, takes settings from options, and writes rows", () => {
    const input = JSON.stringify({ ...graph, maxChain: undefined });
    expect(cli(`acs - --max-chain ${graph.maxChain} --method sorted --out rows.jsonl`, { input }).status).toBe(0);
    const written = read("rows.jsonl").toString().trim().split("\n").map(JSON.parse);
    expect(written.map((row) => row.index)).toEqual([...expected.accept.keys()]);
    expectAcs({ accept: written.map((row) => row.accept), reject: written.map((row) => row.reject) }, expected);
  });

  test.each([
    ["U8", (stances) => Uint8Array.from(stances)],
    ["I64", (stances) => BigInt64Array.from(stances, BigInt)],
  ])("reads safetensors with %s stances, and writes float64 ones", (dtype, convert) => {
    const posts = (name) => ["F64", [graph[name].length / graph.dim, graph.dim], Float64Array.from(graph[name])];
    const list = (name) => ["F32", [graph[name].length], Float32Array.from(graph[name])];
    const knownStances = [dtype, [graph.knownStances.length], convert(graph.knownStances)];
    const tensors = {
      knownStances,
      agree: list("agree"),
      disagree: list("disagree"),
      known: posts("known"),
      unknown: posts("unknown"),
      pool: posts("pool"),
    };
    const file = save(
      "graph.safetensors",
      safetensors(tensors, { model: "transms", dim: `${graph.dim}`, maxChain: `${graph.maxChain}` }),
    );
    expect(cli(`acs ${file} --out scores.safetensors`).status).toBe(0);
    const bytes = read("scores.safetensors");
    const start = 8 + Number(bytes.readBigUInt64LE());
    const header = JSON.parse(bytes.subarray(8, start));
    const scores = (name) =>
      new Float64Array(Uint8Array.from(bytes.subarray(start).subarray(...header[name].data_offsets)).buffer);
    expect(header.accept.dtype).toBe("F64");
    expectAcs({ accept: scores("accept"), reject: scores("reject") }, expected);
    expect(cli(`acs ${file} --out ${file}`).stderr).toContain("is an input too");
  });

  test.each([
    [{ ...graph, pool: undefined, pools: graph.pool }, /"pools" is not one of a graph's arrays/],
    [{ ...graph, unknown: graph.unknown.with(2, null) }, /unknown\[2\] is not a number/],
    [{ ...graph, knownStances: graph.knownStances.with(0, 256) }, /knownStances\[0\] is 256/],
    [{ ...graph, unknown: [graph.unknown] }, /each row must be a post/],
    [{ ...graph, dim: undefined }, /no dim. Add it, or give --dim/],
    [{ ...graph, agree: [1] }, /agree must hold/],
    [[graph], /one JSON object/],
  ])("refuses a wrong graph with the file's name and the cause: %#", (wrong, message) => {
    const { status, stderr } = cli(`acs ${save("wrong.json", JSON.stringify(wrong))}`);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^error: wrong.json: /);
    expect(stderr).toMatch(message);
  });
});

test("bench writes a table, JSON and a chart", () => {
  const { stdout } = cli(
    "bench --sizes 30,100 --models transms,rotate --backends native --methods sorted --out b.json --chart b.svg",
  );
  expect(stdout).toMatch(/pairs\/s +error\ntransms +30 +native +sorted/);
  const { results } = JSON.parse(read("b.json"));
  expect(results.map(({ model, posts }) => `${model} ${posts}`)).toEqual([
    "transms 30",
    "transms 100",
    "rotate 30",
    "rotate 100",
  ]);
  for (const { posts, ms, pairsPerSecond, error } of results) {
    expect((pairsPerSecond * ms) / 1000).toBeCloseTo(posts * (posts - 1 + 64));
    expect(error > 0 && error < 2e-5).toBe(true);
  }
  expect(read("b.svg").toString()).toMatch(/^<svg .*native, sorted/s);
  expect(cli("bench --models transx").status).toBe(2);
});

test("doctor names what it finds, and the remedy for what is missing", () => {
  const { stdout } = cli("doctor");
  expect(stdout).toMatch(/^native +ok +instruction set (avx512|avx2|neon|baseline)/m);
  expect(stdout).toMatch(hasWebGpu ? /^webgpu +ok +adapter/m : /^webgpu +missing/m);
  const broken = cli("doctor", { env: { ...process.env, STANCEGRAPH_ADDON: join(folder, "none.node") } });
  expect(broken.stdout).toMatch(/^native +missing .*npm run build:addon/m);
});
