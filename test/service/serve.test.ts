import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { loadModel, type PredictOptions, type ServeOptions, type Server, serve, train } from "../../src/index.js";
import { accessCheck } from "../../src/service/http/access.js";
import { admissionLimit } from "../../src/service/http/admission.js";
import { DEFAULT_LIMITS } from "../../src/service/http/limits.js";
import { ROWS } from "../../src/service/http/schemas.js";
import { scratchPaths, tinyModel } from "../encoder/support.js";
import { commands, eventually, jsonLines, samplePosts, trainTiny } from "./support.js";

const path = scratchPaths();
const start = commands();
const model = path("model");
const JSON_TYPE = { "content-type": "application/json" };
let server: Server;

beforeAll(async () => {
  await trainTiny(model);
  server = await serve(model, { port: 0 });
});
afterAll(() => server.close());

async function another(options: ServeOptions, folder = model): Promise<string> {
  const { url, close } = await serve(folder, { port: 0, threads: 1, ...options });
  onTestFinished(close);
  return url;
}

async function post(body: unknown, url = server.url, headers = {}) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const answer = await fetch(`${url}/predict`, { method: "POST", headers: { ...JSON_TYPE, ...headers }, body: text });
  return { status: answer.status, headers: answer.headers, body: await answer.json() };
}

/** A request whose body is not sent until `finish`. */
async function begin(url: string, body: unknown, headers = {}) {
  const request = httpRequest(`${url}/predict`, {
    method: "POST",
    headers: { ...JSON_TYPE, ...headers },
    agent: false,
  });
  const answer = once(request, "response") as Promise<IncomingMessage[]>;
  request.flushHeaders();
  return {
    request,
    answer,
    async finish() {
      request.end(JSON.stringify(body));
      const [response] = await answer;
      return { status: response.statusCode, body: await json(response) };
    },
  };
}

async function metric(name: string, url = server.url): Promise<number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`stancegraph_${name} `))?.split(" ")[1]);
}

/** What `predict` writes for a file of this text. */
async function written(text: string, options: PredictOptions = {}, folder = model): Promise<string> {
  writeFileSync(path("in.jsonl"), text);
  const loaded = await loadModel(folder, { threads: 1 });
  await loaded.predictToFile(path("in.jsonl"), path("out.jsonl"), options).finally(loaded.close);
  return readFileSync(path("out.jsonl"), "utf8");
}

test("concurrent requests share batches, and get the very lines that predict writes", async () => {
  const [posts, before] = [await samplePosts(50), await metric("batch_rows_count")];
  const begun = await Promise.all(posts.map((one) => admitted(server.url, one)));
  const answers = await Promise.all(begun.map(({ finish }) => finish()));
  expect(jsonLines(answers.flatMap(({ body }) => body))).toBe(await written(jsonLines(posts)));
  expect((await metric("batch_rows_count")) - before).toBeLessThan(posts.length / 2);
  expect(await metric('requests_total{route="/predict",status="200"}')).toBe(50);
  expect([await metric("rows_total"), await metric("queue_rows"), await metric("queue_bytes")]).toEqual([70, 0, 0]);
});

test("a request's posts are read as a file's are, with their other fields, long ids and options", async () => {
  const lines = [
    '{"id":1300000000000000001,"text":"Masks work","stance":"odd","user":{"name":"a"},"created_at":"2024-02-01"}',
    '{"text":"No id","target":"a new claim","__proto__":{"a":1}}',
    '{"text":"By id","claim_id":"k"}',
  ];
  const claims = [{ id: "k", text: "Tea is good" }, { text: "Rain is wet" }];
  const { body } = await post(`{"posts":[${lines}],"evidence":2,"claims":${JSON.stringify(claims)}}`);
  expect(jsonLines(body)).toBe(await written(lines.join("\n"), { claims, evidence: 2 }));
  expect(body[0].id).toBe("1300000000000000001");

  const posts = [{ text: "one", claim: "x" }, { text: "two" }];
  expect(jsonLines((await post(posts)).body)).toBe(await written(jsonLines(posts)));
  expect(jsonLines((await post({ posts, claim: "y" })).body)).toBe(await written(jsonLines(posts), { claim: "y" }));
  expect((await post({ text: "one", claims: ["a", "b"] })).body.map(({ claim }) => claim)).toEqual(["a", "b"]);
  expect((await post([])).body).toEqual([]);
});

test.each([
  ["{", 400, /cannot be read as JSON/],
  ["null", 400, /^body: .*expected object/],
  [{ posts: [{ text: "a" }, { text: 5 }] }, 400, /^body\.posts\[1\]\.text: /],
  [{ posts: [], evidnce: 1 }, 400, /evidnce/],
  [{ text: "a", evidence: 1000 }, 400, /^body\.evidence: /],
  [{ text: "a", claim_id: "7" }, 400, /row 1: the claim "7" is an id\.$/],
  [`{"text":"a","deep":${"[".repeat(9000)}${"]".repeat(9000)}}`, 400, /nested/],
  [{ text: "a".repeat(5_000_000) }, 413, /1,048,576 bytes/],
  [Array(5000).fill({ text: "a" }), 413, /4,096 posts/],
  [Array(2000).fill({ text: "a" }), 413, /posts times their claims/],
  [Array.from({ length: 300 }, (_, at) => ({ text: "a", claim: `c${at}` })), 413, /256 claims/],
  [{ text: "a".repeat(900_000), claims: Array.from({ length: 99 }, (_, at) => `c${at}`) }, 413, /repeats its post/],
])("wrong request %# is refused with its cause", async (body, status, message) => {
  expect(await post(body)).toMatchObject({ status, body: { message: expect.stringMatching(message) } });
});

test("the OpenAPI description has every route, and its schemas fit what is taken and given", async () => {
  const { openapi, paths } = await (await fetch(`${server.url}/openapi.json`)).json();
  expect(openapi).toBe("3.1.0");
  expect(Object.keys(paths).sort()).toEqual(["/health", "/metrics", "/model", "/openapi.json", "/predict", "/ready"]);
  const { requestBody, responses } = paths["/predict"].post;
  const [takes, gives] = [requestBody, responses[200]].map(({ content }) =>
    z.fromJSONSchema(content["application/json"].schema),
  );
  for (const body of [
    { text: "a", evidence: 1 },
    [{ text: "a", id: 3 }],
    { posts: [{ text: "a" }] },
    {},
    [{ id: 1 }],
  ]) {
    const answer = await post(body);
    expect([takes.safeParse(body).success, gives.safeParse(answer.body).success]).toEqual(
      Array(2).fill(answer.status === 200),
    );
  }
});

test("on loopback, other hosts' names and web forms are refused", async () => {
  const statusFor = async (host: string) => (await (await begin(server.url, [], { host })).finish()).status;
  const hosts = ["localhost:80", "[::1]:1", "example.org", "127.0.0.1.example.org", "localhost:1@example.org"];
  expect(await Promise.all(hosts.map(statusFor))).toEqual([200, 200, 403, 403, 403]);
  expect((await post([], server.url, { "content-type": "text/plain" })).status).toBe(415);
});

test("any other address needs a token, which all routes but health and readiness ask for", async () => {
  for (const host of ["0.0.0.0", "::", ""]) expect(() => accessCheck(host, "")).toThrow("needs a token");
  expect(() => accessCheck("0.0.0.0", "t")({ host: "example.org", authorization: "Bearer t" }, false)).not.toThrow();
  const url = await another({ token: "sesame" });
  const routes = ["health", "ready", "metrics", "model", "openapi.json"];
  const statuses = await Promise.all(routes.map(async (route) => (await fetch(`${url}/${route}`)).status));
  expect(statuses).toEqual([200, 200, 401, 401, 401]);
  expect((await post([], url, { authorization: "Bearer sesam" })).status).toBe(401);
  expect((await post([], url, { authorization: "Bearer sesame" })).status).toBe(200);
});

/** A request that the server has admitted, and whose body is not sent until `finish`. */
async function admitted(url: string, body: unknown, headers = {}) {
  const begun = await begin(url, body, { ...headers, expect: "100-continue" });
  await once(begun.request, "continue");
  return begun;
}

test("requests whose bodies come late hold nothing, whatever length they promise", async () => {
  const url = await another({ maxQueue: 100, maxBody: 1000 });
  const one = { text: "a".repeat(976), claim: "c" };
  const promises = [{}, { "content-length": JSON.stringify(one).length }];
  const late = await Promise.all(Array.from({ length: 140 }, (_, at) => admitted(url, one, promises[at % 2])));
  expect([await metric("queue_rows", url), await metric("queue_bytes", url)]).toEqual([0, 0]);
  expect([(await fetch(`${url}/ready`)).status, (await post(one, url)).status]).toEqual([200, 200]);
  for (const { finish } of late) expect((await finish()).status).toBe(200);
});

test("a full queue answers 503 without waiting for the body, and frees what clients give up", async () => {
  const url = await another({ maxQueue: 3, maxBody: 1000 });
  const one = { text: "a", claim: "c" };
  expect((await post([one, one, one, one], url)).status).toBe(413);
  const early = await admitted(url, one);
  const held = await Promise.all(Array.from({ length: 64 }, () => admitted(url, one)));
  for (const { request } of held) request.write(" ".repeat(1000));
  await eventually(async () => expect((await fetch(`${url}/ready`)).status).toBe(503));
  const late = await begin(url, one);
  expect((await late.answer)[0]).toMatchObject({ statusCode: 503, headers: { "retry-after": "1" } });
  late.request.end();
  expect((await early.finish()).status).toBe(503);
  expect((await fetch(`${url}/health`)).status).toBe(200);

  for (const { request, answer } of held) {
    answer.catch(() => {});
    request.destroy();
  }
  await eventually(async () => expect(await metric("queue_bytes", url)).toBe(0));
  expect((await post([one, one, one], url)).status).toBe(200);
});

test("rows count against the queue until they are released", () => {
  const admission = admissionLimit({ ...DEFAULT_LIMITS, maxQueue: 3 });
  const [first, second] = [admission.admit(), admission.admit()];
  first.hold({ rows: 2 });
  expect(() => second.hold({ rows: 2 })).toThrow("queue is full");
  second.hold({ rows: 1 });
  expect(admission.admit).toThrow("queue is full");
  first.release();
  second.hold({ rows: 3 });
  expect(admission.held.rows).toBe(3);
});

test("a body of no stated length that is too large is read to its end, so that its client gets the answer", async () => {
  const { request, finish } = await begin(server.url, { text: "a".repeat(20_000_000) }, { connection: "keep-alive" });
  const [answer] = await Promise.all([finish(), once(request, "finish")]);
  expect(answer.status).toBe(413);
});

test("learn and train are taken up with no request dropped, and a damaged model is not", async () => {
  const [folder, warnings] = [path("changing"), [] as string[]];
  cpSync(model, folder, { recursive: true });
  const url = await another({ onWarning: (message) => warnings.push(message) }, folder);
  const body = await samplePosts(3);
  // Each version of the model, with all the answers that it gave.
  const seen = new Map<string | null, Set<string>>();
  let going = true;
  const clients = Array.from({ length: 3 }, async () => {
    while (going) {
      const { status, headers, body: rows } = await post(body, url);
      expect(status).toBe(200);
      const hash = headers.get("stancegraph-model");
      seen.set(hash, (seen.get(hash) ?? new Set()).add(jsonLines(rows)));
    }
  });
  const expected: string[] = [];
  async function takenUp(): Promise<void> {
    expected.push(await written(jsonLines(body), {}, folder));
    await eventually(() => expect(seen.size).toBe(expected.length));
  }

  await takenUp();
  const loaded = await loadModel(folder, { threads: 1 });
  await loaded
    .learn([{ id: "n", text: "Tea is lovely", claim: "Tea is good", stance: "accept" }])
    .finally(loaded.close);
  await takenUp();
  await trainTiny(folder, { seed: 7 });
  await takenUp();
  writeFileSync(path("changing", "graphs.safetensors"), "damaged");
  await eventually(() => expect(warnings).toEqual([expect.stringContaining("the last one stays")]));
  going = false;
  await Promise.all(clients);
  expect([...seen.values()].map((answers) => [...answers])).toEqual(expected.map((rows) => [rows]));
});

test("with chains through the batch, a request gets the rows of a file of its own posts", async () => {
  await trainTiny(path("chains"), { chains: "batch", maxChain: 3 });
  const url = await another({}, path("chains"));
  const posts = await samplePosts(40);
  const bodies = [posts.slice(0, 25), posts.slice(25)];
  const answers = await Promise.all(bodies.map((body) => post(body, url)));
  for (const [at, { body }] of answers.entries())
    expect(jsonLines(body)).toBe(await written(jsonLines(bodies[at]), {}, path("chains")));
});

test("a premise model's rows come whole, and fit the description", async () => {
  const labelled = (await samplePosts(60)).map((one, at) => ({ claim: "masks", ...one, premise: at % 2 === 0 }));
  const options = {
    system: "classifier",
    preset: "fast",
    task: "premise",
    encoder: tinyModel("bert"),
    out: path("premise"),
  } as const;
  await (await train(labelled, options)).close();
  const posts = await samplePosts(5);
  const { body } = await post(posts, await another({}, options.out));
  expect(jsonLines(body)).toBe(await written(jsonLines(posts), {}, options.out));
  expect(ROWS.parse(body)[0].premise).toBeTypeOf("boolean");
});

test("the command finishes the requests in hand on SIGTERM, and logs no post, claim or token", async () => {
  const command = start(["serve", "--model", model, "--port", "0"], { STANCEGRAPH_TOKEN: "secret-token" });
  const [url] = await command.says(/http:\/\/127\.0\.0\.1:\d+/);
  const headers = { authorization: "Bearer secret-token" };
  expect((await post('{"text": secret', url, headers)).status).toBe(400);
  expect((await post([], url)).status).toBe(401);
  const posts = Array.from({ length: 600 }, (_, at) => ({ text: `secret ${at}`, claim: "a secret claim" }));
  const inHand = await admitted(url, posts, headers);
  command.child.kill("SIGTERM");
  await command.says(/Stopping/);
  expect([(await fetch(`${url}/ready`)).status, (await post([], url, headers)).status]).toEqual([503, 503]);
  expect(await inHand.finish()).toMatchObject({ status: 200, body: { length: 600 } });
  expect(await command.status).toBe(0);
  expect(command.stdout + command.stderr).not.toContain("secret");
});

test("a port that is taken is the user's to mend", async () => {
  const port = Number(new URL(server.url).port);
  await expect(serve(model, { port, threads: 1 })).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining("in use"),
  });
});
