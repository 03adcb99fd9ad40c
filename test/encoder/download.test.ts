import { hash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Headers } from "undici";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { faultOfStatus, secondsBeforeRetry } from "../../src/base/retry.js";
import { locateEncoder } from "../../src/encoder/hub/locate.js";
import { DEFAULT_ENCODER } from "../../src/encoder/hub/names.js";
import { PINS, type Pin } from "../../src/encoder/hub/pins.js";
import { readSafetensors } from "../../src/tensor/safetensors.js";
import { SHARDS, shardedModel } from "./sharded-model.js";
import { scratchPaths, tinyModel, weightsOf } from "./support.js";

const COMMIT = "c".repeat(40);
const path = scratchPaths();
const weights = readFileSync(join(tinyModel("bert"), "model.safetensors"));
afterEach(() => vi.unstubAllEnvs());

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

function sendFile(response: ServerResponse, folder: string): void {
  const file = join(folder, basename(response.req.url ?? ""));
  if (existsSync(file)) response.setHeader("x-repo-commit", COMMIT).end(readFileSync(file));
  else response.writeHead(404).end();
}

/** A hub that serves the tiny BERT under any name. */
async function startHub(
  sendWeights = (response: ServerResponse): unknown => response.end(weights),
  folder = tinyModel("bert"),
) {
  const requests: IncomingMessage[] = [];
  const port = await listen(
    createServer((request, response) => {
      requests.push(request);
      if (request.url?.endsWith(".safetensors")) sendWeights(response);
      else sendFile(response, folder);
    }),
  );
  vi.stubEnv("STANCEGRAPH_CACHE", path());
  vi.stubEnv("HF_HUB_OFFLINE", "");
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${port}/`);
  for (const name of ["no_proxy", "http_proxy", "all_proxy"].flatMap((n) => [n, n.toUpperCase()])) vi.stubEnv(name, "");
  return { port, requests };
}

test("an encoder comes from HF_ENDPOINT with HF_TOKEN, once", async () => {
  const { requests } = await startHub();
  vi.stubEnv("HF_TOKEN", "test-token");
  const folder = await locateEncoder("owner/once");
  expect(readFileSync(join(folder, "model.safetensors")).equals(weights)).toBe(true);
  expect(requests[0]).toMatchObject({
    url: "/owner/once/resolve/main/config.json",
    headers: { authorization: "Bearer test-token" },
  });
  requests.length = 0;
  expect(await locateEncoder("owner/once")).toBe(folder);
  expect(requests).toEqual([]);
});

test("a model that has only PyTorch's weights gets them as safetensors", async () => {
  await startHub((response) => response.writeHead(404).end());
  const [found, expected] = await Promise.all(
    [await locateEncoder("owner/older"), tinyModel("bert")].map((folder) =>
      readSafetensors(join(folder, "model.safetensors")),
    ),
  );
  expect(found.weights).toEqual(expected.weights);
});

test("so does one from 2019, with vocab.txt and a config that names no type", async () => {
  cpSync(join(tinyModel("older"), "cased"), path("older"), { recursive: true });
  cpSync(join(tinyModel("older"), "legacy.bin"), path("older", "pytorch_model.bin"));
  writeFileSync(path("older", "config.json"), '{"architectures": ["BertForMaskedLM"]}');
  await startHub((response) => response.writeHead(404).end(), path("older"));
  const files = readdirSync(await locateEncoder("owner/oldest"));
  expect(files).toEqual(["config.json", "model.safetensors", "tokenizer.json", "vocab.txt"]);
});

test("the token does not follow a redirect to another origin", async () => {
  const storage = await startHub();
  await startHub((response) =>
    response.writeHead(302, { location: `http://127.0.0.1:${storage.port}/model.safetensors` }).end(),
  );
  vi.stubEnv("HF_TOKEN", "test-token");
  await locateEncoder("owner/redirected");
  expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a proxy is used", async () => {
  const { port } = await startHub();
  const targets = new Set<string | undefined>();
  const proxy = createServer().on("connect", (request, client) => {
    targets.add(request.url);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, "127.0.0.1")).pipe(client);
  });
  vi.stubEnv("http_proxy", `http://127.0.0.1:${await listen(proxy)}`);
  await locateEncoder("owner/proxied");
  expect([...targets]).toEqual([`127.0.0.1:${port}`]);
});

const TAG = '"first"';

/** Answers as a store with ranges does, and breaks the connection after `most` bytes. */
function ranged({ most = Infinity, content = weights, headers = { etag: TAG } as object } = {}) {
  return (response: ServerResponse) => {
    const from = Number(/\d+/.exec(response.req.headers.range ?? "0"));
    const range = from > 0 ? { "content-range": `bytes ${from}-${content.length - 1}/${content.length}` } : {};
    response.writeHead(from > 0 ? 206 : 200, { ...headers, ...range, "content-length": content.length - from });
    if (content.length - from <= most) return response.end(content.subarray(from));
    // The client must have read these bytes before it meets the break.
    response.write(content.subarray(from, from + most), () => setTimeout(() => response.destroy(), 100));
  };
}

const busy =
  (status: number, headers: object = { "retry-after": 0 }) =>
  (response: ServerResponse) =>
    response.writeHead(status, { ...headers }).end();

/** Gives each answer once, and the last from then on. */
function inTurn(...answers: ((response: ServerResponse) => unknown)[]) {
  return (response: ServerResponse) => (answers.length > 1 ? answers.shift() : answers[0])?.(response);
}

const forWeights = (requests: IncomingMessage[]) => requests.filter(({ url }) => url?.endsWith(".safetensors"));
const rangesOf = (requests: IncomingMessage[]) => forWeights(requests).map(({ headers }) => headers.range);
const bytesOf = async (name: string) => readFileSync(join(await locateEncoder(name), "model.safetensors"));
const besideJson = (name: string) => readdirSync(path("encoders", name)).filter((file) => !file.endsWith(".json"));

const FAULTS: Record<string, (response: ServerResponse) => unknown> = {
  pointer: (response) => response.end("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
  cut: inTurn(ranged({ most: 999, headers: {} }), busy(500)),
  failing: busy(500),
};

test.each(Object.keys(FAULTS))("a %s download leaves no weights behind, and the next try works", async (fault) => {
  await startHub(FAULTS[fault]);
  await expect(locateEncoder(`owner/${fault}`)).rejects.toThrow(/Could not download model.safetensors/);
  expect(besideJson(`owner/${fault}`)).toEqual([]);
  await startHub();
  expect(readdirSync(await locateEncoder(`owner/${fault}`))).toContain("model.safetensors");
});

test("429 and 5xx are tried again, but not for ever, and not after a wait that is too long", async () => {
  await startHub(inTurn(busy(429), busy(503), busy(502, {}), ranged()));
  expect((await bytesOf("owner/busy")).equals(weights)).toBe(true);
  for (const [answer, message, tries] of [
    [busy(503), "HTTP 503", 5],
    [busy(429, { "retry-after": 3600 }), "a wait of 60 minutes", 1],
    [busy(400), "HTTP 400", 1],
  ] as const) {
    const { requests } = await startHub(answer);
    await expect(locateEncoder("owner/down")).rejects.toThrow(message);
    expect(forWeights(requests)).toHaveLength(tries);
  }
});

test.each([
  [{ "retry-after": "7" }, 7],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:40 GMT", date: "Wed, 21 Oct 2015 07:28:00 GMT" }, 40],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:40 GMT" }, 0],
  [{ "retry-after": "soon" }, 2],
])("the wait after a third failure with %j is %d s", (headers, seconds) => {
  expect(secondsBeforeRetry(faultOfStatus(429, new Headers(headers)), 3)).toBe(seconds);
});

test("a cut download goes on where it broke, in the same run or the next", async () => {
  const { requests } = await startHub(inTurn(ranged({ most: 999 }), ranged({ most: 1001 }), busy(500)));
  await expect(locateEncoder("owner/resumed")).rejects.toThrow("HTTP 500");
  expect(rangesOf(requests).slice(0, 3)).toEqual([undefined, "bytes=999-", "bytes=2000-"]);
  const next = await startHub(ranged());
  expect((await bytesOf("owner/resumed")).equals(weights)).toBe(true);
  expect(forWeights(next.requests)).toMatchObject([{ headers: { range: "bytes=2000-", "if-range": TAG } }]);
  expect(besideJson("owner/resumed")).toEqual(["model.safetensors"]);
});

test.each([
  ["changed", ranged({ headers: { etag: '"second"' } })],
  ["whole", (response: ServerResponse) => response.end(weights)],
  ["shorter", inTurn(busy(416), ranged())],
])("a part is never joined to a file that comes %s", async (name, answer) => {
  await startHub(inTurn(ranged({ most: 999, content: Buffer.alloc(weights.length, 1) }), answer));
  expect((await bytesOf(`owner/${name}`)).equals(weights)).toBe(true);
  expect(besideJson(`owner/${name}`)).toEqual(["model.safetensors"]);
});

test("two that want one encoder at once download it once", async () => {
  const { requests } = await startHub();
  await Promise.all([locateEncoder("owner/twice"), locateEncoder("owner/twice")]);
  expect(forWeights(requests)).toHaveLength(1);
});

test("shards are downloaded, and a second run fetches only those that are missing", async () => {
  const folder = await shardedModel(path("shards"));
  const send = (response: ServerResponse) => sendFile(response, folder);
  await startHub((response) => (response.req.url?.endsWith(SHARDS[1]) ? busy(500) : send)(response), folder);
  await expect(locateEncoder("owner/shards")).rejects.toThrow(`Could not download ${SHARDS[1]}`);
  const { requests } = await startHub(send, folder);
  const found = await weightsOf(await locateEncoder("owner/shards"));
  expect(found).toEqual(await weightsOf(tinyModel("bert")));
  expect(forWeights(requests).map(({ url }) => basename(url ?? ""))).toEqual(["model.safetensors", SHARDS[1]]);
  expect(besideJson("owner/shards")).toEqual(SHARDS);
});

test("with HF_HUB_OFFLINE the cache serves, and nothing is asked of the hub", async () => {
  const { requests } = await startHub();
  const folder = await locateEncoder("owner/kept");
  requests.length = 0;
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect(await locateEncoder("owner/kept")).toBe(folder);
  for (const name of ["owner/absent", DEFAULT_ENCODER])
    await expect(locateEncoder(name)).rejects.toThrow("HF_HUB_OFFLINE");
  expect(requests).toEqual([]);
  vi.stubEnv("HF_HUB_OFFLINE", "0");
  await locateEncoder("owner/absent");
});

/** Pins the tiny BERT under this name. */
function pinned(name: string): string {
  const files = ["config.json", "tokenizer.json", "model.safetensors"].map((file) => {
    const bytes = readFileSync(join(tinyModel("bert"), file));
    return [file, { bytes: bytes.length, sha256: hash("sha256", bytes) }];
  });
  (PINS as Map<string, Pin>).set(name, { commit: COMMIT, files: Object.fromEntries(files) });
  return name;
}

const altered = Buffer.from(weights.with(-1, 1 ^ (weights.at(-1) ?? 0)));

test("a pinned encoder comes from its commit, and a file that changes in the cache is fetched again", async () => {
  const { requests } = await startHub();
  const folder = await locateEncoder(pinned("owner/pinned"));
  expect(requests.map(({ url }) => dirname(url ?? ""))).toEqual(Array(3).fill(`/owner/pinned/resolve/${COMMIT}`));
  await locateEncoder("owner/pinned");
  writeFileSync(join(folder, "model.safetensors"), altered);
  expect((await bytesOf("owner/pinned")).equals(weights)).toBe(true);
  expect(requests).toHaveLength(4);
});

test("a mirror with only the main branch serves a pinned encoder, unless its file differs", async () => {
  const onMain = (content: Buffer) => (response: ServerResponse) =>
    response.req.url?.includes("/main/") ? response.end(content) : response.writeHead(404).end();
  await startHub(onMain(altered));
  await expect(locateEncoder(pinned("owner/moved"))).rejects.toThrow("another SHA-256");
  expect(besideJson("owner/moved")).toEqual([]);
  await startHub(onMain(weights));
  expect((await bytesOf("owner/moved")).equals(weights)).toBe(true);
});

test("a pinned file's damaged part is dropped, and the file is fetched from its start", async () => {
  const damaged = ranged({ most: 999, content: Buffer.alloc(weights.length, 1) });
  const { requests } = await startHub(inTurn(damaged, ranged({ headers: {} })));
  expect((await bytesOf(pinned("owner/damaged"))).equals(weights)).toBe(true);
  expect(rangesOf(requests)).toEqual([undefined, "bytes=999-", undefined]);
});

test("every encoder that the source names is pinned, but the one that the docs say is not", () => {
  const sources = ["systems", "encoder", "search"].flatMap((part) => {
    const folder = fileURLToPath(new URL(`../../src/${part}`, import.meta.url));
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
    return files.map((file) => readFileSync(join(folder, file), "utf8"));
  });
  const names = new Set(sources.join().match(/(?<=(?:: |= |\? )")(?!onnx\/)\w[\w-]*\/[\w.-]+(?=")/g));
  expect(names).toContain(DEFAULT_ENCODER);
  expect([...names].filter((name) => !PINS.has(name))).toEqual(["digitalepidemiologylab/covid-twitter-bert-v2"]);
});

test("a refused model, and a path that is no encoder, are the user's to mend", async () => {
  await startHub((response) => response.writeHead(401).end());
  await expect(locateEncoder("owner/private")).rejects.toThrow(/HF_TOKEN/);
  for (const source of ["../no/such/folder", path()]) await expect(locateEncoder(source)).rejects.toThrow(InputError);
});
