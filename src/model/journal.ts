// The verdicts of a run so far, a line for each row, kept beside the output until that is complete.
import { appendFile, type FileHandle, lstat, open, rm, truncate } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { unwritable } from "../base/atomic.js";
import { destinationOf } from "../base/destination.js";
import { hashOf } from "../base/hash.js";
import { asOnlyWriter } from "../base/lock.js";
import type { Query, Verdict } from "../systems/system.js";

export interface Journal {
  /** The verdicts that an earlier run reached for the next rows, up to the first that differs or is damaged. */
  recall(queries: readonly Query[]): Promise<Verdict[]>;
  append(queries: readonly Query[], verdicts: readonly Verdict[]): Promise<void>;
}

/** What cannot be read and added to is cleared away. So is a link, as its target is not ours to cut short. */
async function openEarlier(path: string): Promise<FileHandle | undefined> {
  const found = await lstat(path).catch(() => undefined);
  if (found?.isDirectory()) throw unwritable(path, { code: "EISDIR" });
  const file = found?.isFile() ? await open(path, "r+").catch(() => undefined) : undefined;
  if (found && !file) await rm(path, { force: true });
  return file;
}

async function openJournal(path: string, run: string): Promise<Journal & { close(): Promise<void> }> {
  let earlier = await openEarlier(path);
  const size = (await earlier?.stat())?.size ?? 0;
  const lines = earlier?.readLines({ autoClose: false })[Symbol.asyncIterator]();
  let recalled = 0;
  const close = async (): Promise<void> => {
    await lines?.return?.();
    await earlier?.close();
    earlier = undefined;
  };
  // One hash ties the verdict to its run and row, and shows any damage to it.
  const lineOf = ({ text, claim }: Query, verdict: string): string => hashOf([run, text, claim, verdict]) + verdict;

  return {
    async recall(queries) {
      const verdicts: Verdict[] = [];
      while (earlier && verdicts.length < queries.length) {
        const line: string = (await lines?.next())?.value ?? "";
        const verdict = line.slice(line.indexOf("{"));
        const end = recalled + Buffer.byteLength(line) + 1;
        // A kill may have cut the last line short of its line end.
        if (line === lineOf(queries[verdicts.length], verdict) && end <= size) {
          verdicts.push(JSON.parse(verdict));
          recalled = end;
        } else {
          await close();
          await truncate(path, recalled);
        }
      }
      return verdicts;
    },
    async append(queries, verdicts) {
      const added = verdicts.map((verdict, at) => `${lineOf(queries[at], JSON.stringify(verdict))}\n`);
      await appendFile(path, added.join(""));
    },
    close,
  };
}

/**
 * Gives `write` the journal of `out`, to itself. The journal stays if that fails. `run` stands for all that decides a
 * verdict, besides its post and claim.
 */
export async function withJournal<T>(out: string, run: string, write: (journal: Journal) => Promise<T>): Promise<T> {
  const path = join(await destinationOf(dirname(out)), `.${basename(out).slice(0, 200)}.resume`);
  return asOnlyWriter(out, async () => {
    const journal = await openJournal(path, run);
    const result = await write(journal).finally(journal.close);
    await rm(path, { force: true });
    return result;
  });
}
