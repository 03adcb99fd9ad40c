import type { Command, Control, Reply } from "../protocol.js";
import type { Device } from "./device.js";

/** A function that carries out one command at a time, on the device that `open` gave. It never rejects. */
export function answerer(control: Control): (command: Command) => Promise<Reply> {
  let device: Device | undefined;

  // Dawn is loaded on demand, so that a failure to load it is a reply like any other.
  async function obey(command: Command): Promise<Reply> {
    if (command.op === "list") return { adapters: await (await import("./adapters.js")).listAdapters() };
    if (command.op === "open") {
      device = await (await import("./device.js")).Device.open(control);
      return { adapter: device.adapter };
    }
    if (!device) throw new Error("no device is open");
    await device.obey(command);
    return {};
  }

  return async (command) => {
    const reply = await obey(command).catch((error: Error): Reply => ({ error: error.message }));
    return "chunk" in command ? { ...reply, chunk: command.chunk } : reply;
  };
}
