// The GPU thread. Dawn blocks while it starts and compiles, and spins while work is pending, so it gets its own.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { answerer } from "../dawn/answer.js";
import type { Command } from "../protocol.js";
import { SHARED } from "./shared.js";

const port = parentPort as MessagePort;
const shared: Int32Array = workerData;
const exiting = (): boolean => Atomics.load(shared, SHARED.exiting) > 0;
const answer = answerer({
  stopped: () => Atomics.load(shared, SHARED.stop) > 0 || exiting(),
  exiting,
  report: (done) => Atomics.store(shared, SHARED.done, 1e6 * done),
});
let due = 0;

port.on("message", async (command: Command) => {
  due++;
  Atomics.store(shared, SHARED.busy, 1);
  const reply = await answer(command);
  if (!exiting()) port.postMessage(reply, reply.chunk && [reply.chunk]);
  if (--due > 0) return;
  Atomics.store(shared, SHARED.busy, 0);
  Atomics.notify(shared, SHARED.busy);
});
