import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { fetchDataSet } from "../../src/datasets/get.js";
import { DATA_SETS } from "../../src/datasets/table.js";
import { scratchPaths } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const CONTENT = "id\ttext\n1\tMask up\n";
const path = scratchPaths();
const file = { bytes: CONTENT.length, sha256: hash("sha256", CONTENT) };
const files = [
  { ...file, name: "train.tsv", path: "the data/train.tsv" },
  { ...file, name: "more/test.tsv", path: "test.tsv" },
];
const set = { ...DATA_SETS.smm4h, origins: [{ repository: "owner/posts", commit: "abc", files }] };
afterEach(() => vi.unstubAllEnvs());

async function serve(send = (response: ServerResponse): unknown => response.end(CONTENT)) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => requests.push(request) && send(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv("STANCEGRAPH_DATA_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  vi.stubEnv("STANCEGRAPH_CACHE", path("cache"));
  vi.stubEnv("no_proxy", "*");
  return requests;
}

test("files come from their commit, without the hub's token, and only those that are missing or changed", async () => {
  const requests = await serve();
  vi.stubEnv("HF_TOKEN", "test-token");
  const fetched = await fetchDataSet(set, path("good"));
  expect(fetched.files).toEqual([path("good", "train.tsv"), path("good", "more", "test.tsv")]);
  writeFileSync(fetched.files[1], "changed");
  await fetchDataSet(set, path("good"));
  expect(fetched.files.map((one) => readFileSync(one, "utf8"))).toEqual([CONTENT, CONTENT]);
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual(
    ["the%20data/train.tsv", "test.tsv", "test.tsv"].map((end) => [`/owner/posts/abc/${end}`, undefined]),
  );
});

test.each<[string, (response: ServerResponse) => unknown]>([
  ["another SHA-256", (response) => response.end(CONTENT.replace("up", "no"))],
  ["more than its", (response) => response.write(CONTENT + CONTENT)],
  ["HTTP 404", (response) => response.writeHead(404).end()],
])("a fault is named, and leaves no file: %s", async (fault, send) => {
  await serve(send);
  await expect(fetchDataSet(set, path(fault))).rejects.toThrow(new RegExp(`train.tsv of owner/posts: .*${fault}`));
  expect(existsSync(path(fault)) ? readdirSync(path(fault)) : []).toEqual([]);
});

test("the command refuses an unknown name with 2, and content that is not the data set's with 1", async () => {
  const requests = await serve();
  const run = (name: string) => promisify(execFile)(process.execPath, [MAIN, "data", "get", name]);
  await expect(run("imdb")).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining("smm4h") });
  await expect(run("CoVaxLies")).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("SHA-256") });
  expect(requests.map(({ url }) => url)).toEqual([
    expect.stringMatching(/vaccine-lies\/[\da-f]{40}\/covid19\/LICENSE$/),
  ]);
});
