// A lock among the processes of one machine. One that expires would not do: training can hold the thread for long.
import { hash, randomBytes } from "node:crypto";
import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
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

/** A process's number is given out again after a restart, and in a container it is the same every time. */
async function isLive(ticket: string, pid: number): Promise<boolean> {
  const age = (Date.now() - ((await stat(ticket).catch(() => undefined))?.mtimeMs ?? 0)) / 1000;
  return isRunning(pid) && age < (pid === process.pid ? process.uptime() : uptime());
}

/** Runs `work` while nobody else does under this lock. Each leaves a ticket, and steps back if it then sees a rival's. */
export async function withLock<T>({ folder, name, onWait }: Lock, work: () => Promise<T>): Promise<T> {
  const prefix = `.${hash("sha256", name).slice(0, 16)}.`;
  const mine = join(folder, `${prefix}${process.pid}-${randomBytes(4).toString("hex")}.lock`);
  for (let sightings = 1; ; sightings++) {
    await writeFile(mine, "").catch((error) => Promise.reject(unwritable(folder, error)));
    let rival: string | undefined;
    for (const entry of await readdir(folder)) {
      const ticket = join(folder, entry);
      const owner = entry.startsWith(prefix) && ticket !== mine && /^(\d+)-\w+\.lock$/.exec(entry.slice(prefix.length));
      if (owner && (await isLive(ticket, Number(owner[1])))) rival = ticket;
      else if (owner) await rm(ticket, { force: true });
    }
    if (!rival) return work().finally(() => rm(mine, { force: true }));
    await rm(mine, { force: true });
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
