// The GPU thread. Dawn blocks while it starts and compiles, and spins while work is pending, so it gets its own.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Command, type Reply, SHARED } from "../protocol.js";
import { Device } from "./device.js";

const port = parentPort as MessagePort;
const shared: Int32Array = workerData;
let device: Device;
let queue: Promise<void> = Promise.resolve();

async function obey(command: Command): Promise<Reply> {
  if (command.op === "open") {
    device = await Device.open(shared);
    return { adapter: device.adapter };
  }
  await device.obey(command);
  return {};
}

async function answer(command: Command): Promise<void> {
  const chunk = "chunk" in command ? command.chunk : undefined;
  Atomics.store(shared, SHARED.busy, 1);
  if (Atomics.load(shared, SHARED.exiting) === 0) {
    const reply = await obey(command).catch((error: Error): Reply => ({ error: error.message }));
    port.postMessage({ ...reply, chunk }, chunk && [chunk]);
  }
  Atomics.store(shared, SHARED.busy, 0);
  Atomics.notify(shared, SHARED.busy);
}

port.on("message", (command: Command) => {
  queue = queue.then(() => answer(command));
});
