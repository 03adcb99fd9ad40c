import type { Command, Control, Reply } from "../protocol.js";
import type { Device } from "./device.js";
import type { Submitter } from "./submitter.js";
import { DeviceLost, type Watch } from "./watch.js";

/** A reply, or the promise of one from a command that the next need not wait for. */
type Started = Reply | { done: Promise<Reply> };

/** A function that starts one command at a time, on the device that `open` gave. Its replies come in order, and it never rejects. */
export function answerer(control: Control): (command: Command) => Promise<Reply> {
  let device: Device | undefined;
  let core: Submitter | undefined;
  let experimental: Submitter | undefined;
  let started: Promise<unknown> = Promise.resolve();
  let answered: Promise<unknown> = Promise.resolve();

  // Dawn is loaded on demand, so that a failure to load it is a reply like any other.
  const submitterOn = async (watch: Watch): Promise<Submitter> => new (await import("./submitter.js")).Submitter(watch);

  async function start(command: Command): Promise<Started> {
    if (control.exiting?.()) throw new Error("the process is ending");
    if (command.op === "list") return { adapters: await (await import("./adapters.js")).listAdapters() };
    if (command.op === "open") {
      device = await (await import("./device.js")).Device.open(control);
      return { adapter: device.adapter };
    }
    if (!device) throw new Error("no device is open");
    if (command.op === "features") return { features: await (await import("./experimental.js")).findFeatures() };
    if (command.op === "submit" && command.experimental) {
      experimental ??= await submitterOn(await (await import("./experimental.js")).openExperimental());
      return experimental.submit(command);
    }
    if (command.op === "submit") {
      core ??= await submitterOn(device.watch);
      return core.submit(command);
    }
    if (command.op === "destroy") await experimental?.destroy();
    await device.obey(command);
    return {};
  }

  return (command) => {
    const starting = started.then(() => start(command));
    started = starting.catch(() => {});
    const reply = starting
      .then((found) => ("done" in found ? found.done : found))
      .catch((error: Error): Reply => ({ error: error.message, lost: error instanceof DeviceLost }));
    const inOrder = Promise.all([reply, answered]).then(([own]) =>
      "chunk" in command ? { ...own, chunk: command.chunk } : own,
    );
    answered = inOrder.then(() => {});
    return inOrder;
  };
}
