import { onTestFinished, vi } from "vitest";
import { Gpu } from "../../src/device/webgpu/gpu.js";

/** Until the test ends, every command to any GPU goes through `handle`, which is also given the real way to send it, and the GPU. */
export function intercept(handle) {
  const { send } = Gpu.prototype;
  const spy = vi.spyOn(Gpu.prototype, "send").mockImplementation(function (command) {
    return handle(command, (own = command) => send.call(this, own), this);
  });
  onTestFinished(() => spy.mockRestore());
}

/** The submissions from now on, and how many of them have no reply yet. */
export function watchSubmissions() {
  const seen = { all: [], pending: 0 };
  intercept(async (command, send) => {
    if (command.op !== "submit") return send();
    seen.all.push({ ...command, writtenBytes: command.write?.data.byteLength ?? 0 });
    seen.pending++;
    return send().finally(() => seen.pending--);
  });
  return seen;
}

/** A submission whose buffers no device can make. */
export function tooLarge(command) {
  return { ...command, create: command.create.map((one) => ({ ...one, bytes: 2 ** 48 })) };
}
