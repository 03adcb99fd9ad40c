// A lock among the processes of one machine. One that expires would not do: training can hold the thread for long.

import { hash, randomBytes } from "node:crypto";
import { fstat } from "node:fs";
import { mkdir, open, readdir, readFile, rm, stat } from "node:fs/promises";
import { uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { isRunning, unwritable } from "./atomic.js";
import { destinationOf } from "./destination.js";
import { ResourceError } from "./errors.js";

const RETRY_MS = 200;
/** Two that ask at the same moment both step back, so a rival counts only when it is seen this often. */
const SIGHTINGS = 3;

export interface Lock {
  /** It must exist. */
  folder: string;
  name: string;
  /** Told of a rival's ticket before each new try. It may throw, to give up. */
  onWait?(ticket: string): void;
}

/** A worker thread can end without its process. Its files are closed then, so a ticket names the descriptor that holds it. */
async function isHeldHere(ticket: string, inode: number): Promise<boolean> {
  const descriptor = await readFile(ticket, "utf8").catch(() => "");
  // One that is still empty is being written.
  return descriptor === "" || (await promisify(fstat)(Number(descriptor)).catch(() => undefined))?.ino === inode;
}

/** A process's number is given out again after a restart, and in a container it is the same every time. */
async function isLive(ticket: string, pid: number): Promise<boolean> {
  const { mtimeMs = 0, ino = 0 } = (await stat(ticket).catch(() => undefined)) ?? {};
  const age = (Date.now() - mtimeMs) / 1000;
  return pid === process.pid ? age < process.uptime() && isHeldHere(ticket, ino) : isRunning(pid) && age < uptime();
}

/** Gives the function that takes the ticket away again. */
async function leaveTicket(ticket: string): Promise<() => Promise<void>> {
  const file = await open(ticket, "w");
  // A full disk leaves it empty, and it still locks.
  await file.write(String(file.fd)).catch(() => {});
  return () => file.close().then(() => rm(ticket, { force: true }));
}

/** Runs `work` while nobody else does under this lock. Each leaves a ticket, and steps back if it then sees a rival's. */
export async function withLock<T>({ folder, name, onWait }: Lock, work: () => Promise<T>): Promise<T> {
  const prefix = `.${hash("sha256", name).slice(0, 16)}.`;
  const mine = join(folder, `${prefix}${process.pid}-${randomBytes(4).toString("hex")}.lock`);
  for (let sightings = 1; ; sightings++) {
    const remove = await leaveTicket(mine).catch((error) => Promise.reject(unwritable(folder, error)));
    let rival: string | undefined;
    for (const entry of await readdir(folder)) {
      const ticket = join(folder, entry);
      const owner = entry.startsWith(prefix) && ticket !== mine && /^(\d+)-\w+\.lock$/.exec(entry.slice(prefix.length));
      if (owner && (await isLive(ticket, Number(owner[1])))) rival = ticket;
      else if (owner) await rm(ticket, { force: true });
    }
    if (!rival) return work().finally(remove);
    await remove();
    if (sightings >= SIGHTINGS) onWait?.(rival);
    await setTimeout(RETRY_MS * Math.random());
  }
}

/** Runs `write` unless another run is writing `path`. It makes the path's folder. */
export async function asOnlyWriter<T>(path: string, write: () => Promise<T>): Promise<T> {
  const onWait = (ticket: string): never => {
    throw new ResourceError(
      `Another run is writing ${path}. Wait for it, or give --out another name. If there is none, remove ${ticket}.`,
    );
  };
  const folder = await destinationOf(dirname(path));
  await mkdir(folder, { recursive: true }).catch((error) => Promise.reject(unwritable(path, error)));
  return withLock({ folder, name: basename(path), onWait }, write);
}
