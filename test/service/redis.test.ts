import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";
import { createSecureContext, createServer } from "node:tls";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { freePort, startRedis } from "../../scripts/redis.js";
import { predictOnCluster, startWorker } from "../../src/index.js";
import { demoFile, scratchPaths } from "../encoder/support.js";
import { commands, eventually } from "./support.js";

const path = scratchPaths();
const start = commands();

async function redisWith(...more: string[]) {
  const redis = await startRedis({ more });
  onTestFinished(redis.kill);
  return redis;
}

test("rediss:// reaches a server that goes by the name it is sent, and trusts only a known certificate", async () => {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), "-keyout", path("key"), "-out", path("cert")], { stdio: "ignore" });
  const context = createSecureContext({ key: readFileSync(path("key")), cert: readFileSync(path("cert")) });
  const { port } = await redisWith();
  // It has no certificate for a client that sends no name.
  const front = createServer({ SNICallback: (name, use) => use(null, name === "localhost" ? context : undefined) });
  front.on("secureConnection", (socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {}));
  await once(front.listen(0, "localhost"), "listening");
  onTestFinished(() => void front.close());
  const url = `rediss://localhost:${(front.address() as AddressInfo).port}`;

  const worker = start(["worker", "--redis", url], { NODE_EXTRA_CA_CERTS: path("cert") });
  await worker.says(/Ready/);
  expect(worker.stderr).not.toContain("warning");
  await expect(startWorker({ redis: url })).rejects.toThrow("NODE_EXTRA_CA_CERTS");
});

test("a Redis Cluster is refused at the start, whether it is up or not", async () => {
  const cluster = ["--cluster-enabled", "yes", "--cluster-config-file", path("nodes.conf")];
  // By default the nodes' own port is 10,000 higher, which a free port may not leave room for.
  const { url } = await redisWith(...cluster, "--cluster-port", String(await freePort()));
  const refusal = { name: "InputError", message: expect.stringContaining("It is a Redis Cluster") };
  await expect(startWorker({ redis: url })).rejects.toMatchObject(refusal);

  const admin = new Redis(url);
  onTestFinished(() => admin.disconnect());
  await admin.cluster("ADDSLOTSRANGE", 0, 16_383);
  await eventually(async () => expect(await admin.cluster("INFO")).toContain("cluster_state:ok"));
  for (const redis of [url, `${url}/1`]) await expect(startWorker({ redis })).rejects.toMatchObject(refusal);
  await expect(predictOnCluster(demoFile("test"), path("rows.csv"), { redis: url })).rejects.toMatchObject(refusal);
});

test("so is a replica", async () => {
  const { url } = await redisWith("--replicaof", "127.0.0.1", String(await freePort()));
  await expect(startWorker({ redis: url })).rejects.toThrow("It is a replica");
});
