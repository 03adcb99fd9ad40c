import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { inWorker, run } from "../package/support.ts";
import { hasWebGpu, IMPORTS } from "./helpers.ts";

const START = `${IMPORTS}
  const engine = await createEngine({ backend: "webgpu" });
  const small = randomGraph({ model: "transe", unknown: 3000, known: 10 });
  const endless = randomGraph({ model: "transe", dim: 2, unknown: 1e6, known: 9 });`;

/** Prints a line when the GPU is at work, and another when the call ends. */
const BUSY = `${START}
  let told;
  await engine.acs(endless, { method: "tiled", onProgress: () => (told ??= [console.log("busy")]) })
    .catch((error) => console.log(error.name, error.message));`;

const EXIT_ON_MESSAGE = `(await import("node:worker_threads")).parentPort.once("message", () => process.exit());`;

function allProcesses() {
  return readdirSync("/proc").map(Number).filter(Boolean);
}

function readProcess(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

/** Starts a host that runs `code` in a worker and `then` on a line of input. It lives until its input ends. */
async function startHost(code, then = "") {
  const mark = randomUUID();
  const program = inWorker(code, `process.stdin.on("data", () => { ${then} });`);
  const host = spawn(process.execPath, ["--input-type=module", "-e", program], { env: { ...process.env, MARK: mark } });
  onTestFinished(() => void host.kill("SIGKILL"));
  const exit = once(host, "exit");
  await once(host.stdout, "data");
  const others = allProcesses().filter((pid) => pid !== host.pid && readProcess(pid, "environ").includes(mark));
  expect(others).toHaveLength(1);
  return { host, exit, gpu: others[0] };
}

/** An orphan that has ended has no environment, whether or not this system has reaped it. */
async function expectEnded(pid) {
  await expect.poll(() => readProcess(pid, "environ"), { timeout: 60_000 }).toBe("");
}

describe.skipIf(!hasWebGpu)("webgpu in a worker", () => {
  test("gives the bits that it gives on the main thread", async () => {
    // Each array takes several chunks, and the last is not full.
    const code = `${START}
      const graph = randomGraph({ model: "transe", unknown: 70_001, known: 10 });
      const { accept } = await engine.acs(graph, { method: "sorted" });
      const hash = (await import("node:crypto")).createHash("sha1").update(accept).digest("hex");
      console.log(accept.length, hash);`;
    const [here, there] = await Promise.all([run(code), run(inWorker(code))]);
    expect(here).toMatch(/^70001 \w{40}$/);
    expect(there).toBe(here);
  });

  test("reports progress, stops, and goes on", async () => {
    const code = `${START}
      const stop = new AbortController();
      const seen = [];
      const onProgress = (done) => seen.push(done) === 2 && stop.abort("stopped");
      console.log(await engine.acs(endless, { method: "tiled", onProgress, signal: stop.signal }).catch(String));
      console.log(0 < seen[0] && seen[0] < seen[1] && seen[1] < 1, (await engine.acs(small)).accept.length);
      await engine.close();`;
    expect(await run(inWorker(code))).toBe("stopped\ntrue 3000");
  });

  describe.runIf(existsSync("/proc/self/environ"))("has a process of its own", () => {
    test.each([
      ["is terminated during a call", BUSY, "worker.terminate()"],
      ["exits during a call", EXIT_ON_MESSAGE + BUSY, `worker.postMessage("")`],
    ])("which ends when the worker %s, and the host lives on", async (_, code, then) => {
      const { host, exit, gpu } = await startHost(code, then);
      host.stdin.write("\n");
      await expectEnded(gpu);
      // A zombie would still be listed as the host's child.
      expect(allProcesses().filter((pid) => readProcess(pid, "status").includes(`PPid:\t${host.pid}\n`))).toEqual([]);
      host.stdin.end();
      expect(await exit).toEqual([0, null]);
    });

    test.each([
      ["exits", (host) => host.stdin.write("\n"), [0, null]],
      ["is killed", (host) => host.kill("SIGKILL"), [null, "SIGKILL"]],
    ])("which ends when the host %s during a call", async (_, end, status) => {
      const { host, exit, gpu } = await startHost(BUSY, "process.exit()");
      end(host);
      expect(await exit).toEqual(status);
      await expectEnded(gpu);
    });

    test("whose death rejects the call", async () => {
      const { host, exit, gpu } = await startHost(BUSY);
      process.kill(gpu, "SIGKILL");
      expect(`${await once(host.stdout, "data")}`).toMatch(/^BackendError .*its process has ended/);
      host.stdin.end();
      expect(await exit).toEqual([0, null]);
    });
  });
});
