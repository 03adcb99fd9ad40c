import { randomUUID } from "node:crypto";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isRunning } from "../../posts/atomic.js";

const RETRY_MS = 1000;

/**
 * Runs `work` while no other process on this machine does under the same `name`. Each leaves a ticket in `folder`, and
 * steps back if it then sees a living rival's. A lock that expires would not do: training can hold the thread for long.
 */
export async function withLock<T>(
  folder: string,
  name: string,
  onWait: (ticket: string) => void,
  work: () => Promise<T>,
): Promise<T> {
  const mine = `${name}.${process.pid}.${randomUUID()}`;
  await mkdir(folder, { recursive: true });
  for (;;) {
    await writeFile(join(folder, mine), "");
    const others = (await readdir(folder)).filter((ticket) => ticket.startsWith(`${name}.`) && ticket !== mine);
    const rival = others.find((ticket) => isRunning(Number(ticket.split(".")[1])));
    const release = (tickets: string[]) => Promise.all(tickets.map((one) => rm(join(folder, one), { force: true })));
    if (!rival) return work().finally(() => release([mine, ...others]));
    await release([mine]);
    onWait(join(folder, rival));
    await setTimeout(RETRY_MS * Math.random());
  }
}
