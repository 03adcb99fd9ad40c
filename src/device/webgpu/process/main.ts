// The GPU process of a worker thread.
import { Socket } from "node:net";
import { answerer } from "../dawn/answer.js";
import type { Command } from "../protocol.js";
import { onMessage, SOCKET, sendMessage, type ToDawn } from "./messages.js";

const socket = new Socket({ fd: SOCKET });
let stopped = false;
const answer = answerer({ stopped: () => stopped, report: (progress) => sendMessage(socket, { progress }) });

async function serve(command: Command): Promise<void> {
  // A `read` brings no bytes, and a `write` takes none back.
  if (command.op === "read") command.chunk = new ArrayBuffer(command.bytes);
  const reply = await answer(command);
  sendMessage(socket, { reply: command.op === "write" ? { ...reply, chunk: undefined } : reply });
}

/** An orderly exit would wait for the driver, or abort inside Dawn. The system frees all that the process holds. */
function end(): void {
  process.kill(process.pid, "SIGKILL");
}

socket.on("end", end).on("error", end);
onMessage<ToDawn>(socket, (message) => {
  if ("stopped" in message) stopped = message.stopped;
  else serve(message.command);
});
