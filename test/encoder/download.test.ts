import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { basename, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { locateEncoder } from "../../src/encoder/hub/locate.js";
import { readSafetensors } from "../../src/tensor/safetensors.js";
import { scratchPaths, tinyModel } from "./support.js";

const path = scratchPaths();
const weights = readFileSync(join(tinyModel("bert"), "model.safetensors"));
afterEach(() => vi.unstubAllEnvs());

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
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
      const file = join(folder, basename(request.url ?? ""));
      if (file.endsWith(".safetensors")) sendWeights(response);
      else if (existsSync(file)) response.end(readFileSync(file));
      else response.writeHead(404).end();
    }),
  );
  vi.stubEnv("STANCEGRAPH_CACHE", path());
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

const FAULTS: Record<string, (response: ServerResponse) => unknown> = {
  pointer: (response) => response.end("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
  cut: (response) =>
    response
      .writeHead(200, { "content-length": weights.length })
      .write(weights.subarray(0, 999), () => response.destroy()),
  failing: (response) => response.writeHead(500).end(),
};

test.each(Object.keys(FAULTS))("a %s download leaves no weights behind, and the next try works", async (fault) => {
  await startHub(FAULTS[fault]);
  await expect(locateEncoder(`owner/${fault}`)).rejects.toThrow(/Could not download model.safetensors/);
  expect(readdirSync(path("encoders", "owner", fault)).filter((file) => !file.endsWith(".json"))).toEqual([]);
  await startHub();
  expect(readdirSync(await locateEncoder(`owner/${fault}`))).toContain("model.safetensors");
});

test("a refused model, and a path that is no encoder, are the user's to mend", async () => {
  await startHub((response) => response.writeHead(401).end());
  await expect(locateEncoder("owner/private")).rejects.toThrow(/HF_TOKEN/);
  for (const source of ["../no/such/folder", path()]) await expect(locateEncoder(source)).rejects.toThrow(InputError);
});
