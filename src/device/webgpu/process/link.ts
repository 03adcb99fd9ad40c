import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { packagePath } from "../../../base/package-path.js";
import type { Link, LinkListener } from "../link.js";
import type { Command, Reply } from "../protocol.js";
import { type FromDawn, onMessage, SOCKET, sendMessage } from "./messages.js";

/** Windows has no zombie processes, and needs no launcher. */
const PROGRAM = `dist/device/webgpu/process/${process.platform === "win32" ? "main" : "launch"}.js`;

/** Dawn in a process of its own, which ends when the socket closes. That happens however this thread ends. */
export class ProcessLink implements Link {
  progress = 0;
  /** There is none where the system has no file descriptors left. */
  readonly #socket: Socket | undefined;
  readonly #closed: Promise<void>;
  /** For each reply that is due, the chunk of its `write` or `read`. Only the bytes in use travel, and only one way. */
  readonly #chunks: (ArrayBuffer | undefined)[] = [];

  constructor(listener: LinkListener) {
    const child = spawn(process.execPath, [packagePath(PROGRAM)], {
      stdio: ["ignore", "ignore", "ignore", "overlapped"],
      // Ctrl-C is for the host, which may want to finish its calls.
      detached: true,
      windowsHide: true,
    });
    child.unref();
    child.on("error", (error) => listener.end(`its process did not start (${error.message})`));
    const socket = child.stdio?.[SOCKET] as Socket | undefined;
    this.#socket = socket;
    this.#closed = new Promise((resolve) => (socket ? socket.on("close", resolve) : resolve()));
    if (!socket) return;
    // An error is followed by `close`.
    socket.on("error", () => {}).on("close", () => listener.end("its process has ended"));
    onMessage<FromDawn>(socket, (message) => {
      if ("reply" in message) listener.reply(this.#withChunk(message.reply));
      else this.progress = message.progress;
    });
  }

  post(command: Command): void {
    if (!this.#socket) return;
    const kept = command.op === "write" || command.op === "read";
    const sent = kept
      ? { ...command, chunk: command.chunk.slice(0, command.op === "write" ? command.bytes : 0) }
      : command;
    sendMessage(this.#socket, { command: sent });
    this.#chunks.push(kept ? command.chunk : undefined);
  }

  setStopped(stopped: boolean): void {
    if (this.#socket) sendMessage(this.#socket, { stopped });
  }

  keepAlive(alive: boolean): void {
    if (alive) this.#socket?.ref();
    else this.#socket?.unref();
  }

  end(): Promise<void> {
    this.#socket?.ref().end();
    return this.#closed;
  }

  #withChunk(reply: Reply): Reply {
    const chunk = this.#chunks.shift();
    if (!chunk) return reply;
    if (reply.chunk) new Uint8Array(chunk).set(new Uint8Array(reply.chunk));
    return { ...reply, chunk };
  }
}
