// Structured clones on a socket, each after its length.
import type { Socket } from "node:net";
import { Deserializer, Serializer } from "node:v8";
import type { Command, Reply } from "../protocol.js";

/** The socket's file descriptor in the GPU process. */
export const SOCKET = 3;

export type ToDawn = { command: Command } | { stopped: boolean };
export type FromDawn = { reply: Reply } | { progress: number };

const LENGTH_BYTES = 6;

export function sendMessage(socket: Socket, message: ToDawn | FromDawn): void {
  // Unlike `v8.serialize`, this gives typed arrays back on buffers of their own, as `postMessage` does.
  const serializer = new Serializer();
  serializer.writeRawBytes(Buffer.alloc(LENGTH_BYTES));
  serializer.writeHeader();
  serializer.writeValue(message);
  const bytes = serializer.releaseBuffer();
  bytes.writeUIntLE(bytes.length - LENGTH_BYTES, 0, LENGTH_BYTES);
  if (socket.writable) socket.write(bytes);
}

export function onMessage<Message>(socket: Socket, take: (message: Message) => void): void {
  const length = Buffer.alloc(LENGTH_BYTES);
  let filling = length;
  let filled = 0;
  socket.on("data", (data: Buffer) => {
    for (let at = 0; at < data.length; ) {
      const copied = data.copy(filling, filled, at);
      at += copied;
      filled += copied;
      if (filled < filling.length) return;
      filled = 0;
      if (filling === length) {
        filling = Buffer.allocUnsafe(length.readUIntLE(0, LENGTH_BYTES));
        continue;
      }
      const deserializer = new Deserializer(filling);
      filling = length;
      deserializer.readHeader();
      take(deserializer.readValue());
    }
  });
}
