// The GPU thread. Dawn blocks while it starts and compiles, and spins while work is pending, so it gets its own.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { answerer } from "../dawn/answer.js";
import type { Command } from "../protocol.js";
import { SHARED } from "./shared.js";

const port = parentPort as MessagePort;
const shared: Int32Array = workerData;
const answer = answerer({
  stopped: () => Atomics.load(shared, SHARED.stop) + Atomics.load(shared, SHARED.exiting) > 0,
  report: (done) => Atomics.store(shared, SHARED.done, 1e6 * done),
});
let queue: Promise<void> = Promise.resolve();

async function serve(command: Command): Promise<void> {
  Atomics.store(shared, SHARED.busy, 1);
  if (Atomics.load(shared, SHARED.exiting) === 0) {
    const reply = await answer(command);
    port.postMessage(reply, reply.chunk && [reply.chunk]);
  }
  Atomics.store(shared, SHARED.busy, 0);
  Atomics.notify(shared, SHARED.busy);
}

port.on("message", (command: Command) => {
  queue = queue.then(() => serve(command));
});
