// The verdicts of a run so far, a line for each row, kept beside the output until that is complete.
import { appendFile, open, rm, truncate } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { asOnlyWriter } from "../base/lock.js";
import type { Verdict } from "../systems/system.js";

export interface Journal {
  /** The verdicts that an earlier run reached for the next rows, as far as its keys are the same. */
  recall(keys: readonly string[]): Promise<Verdict[]>;
  append(keys: readonly string[], verdicts: readonly Verdict[]): Promise<void>;
}

async function openJournal(path: string): Promise<Journal & { close(): Promise<void> }> {
  let earlier = await open(path).catch(() => undefined);
  const size = (await earlier?.stat())?.size ?? 0;
  const lines = earlier?.readLines({ autoClose: false })[Symbol.asyncIterator]();
  let recalled = 0;
  const close = async (): Promise<void> => {
    await lines?.return?.();
    await earlier?.close();
    earlier = undefined;
  };

  return {
    async recall(keys) {
      const verdicts: Verdict[] = [];
      while (earlier && verdicts.length < keys.length) {
        const [line, key] = [(await lines?.next())?.value ?? "", keys[verdicts.length]];
        const end = recalled + Buffer.byteLength(line) + 1;
        // A kill may have cut the last line short of its line end.
        if (line.startsWith(key) && end <= size) {
          verdicts.push(JSON.parse(line.slice(key.length)));
          recalled = end;
        } else {
          await close();
          await truncate(path, recalled);
        }
      }
      return verdicts;
    },
    async append(keys, verdicts) {
      await appendFile(path, verdicts.map((verdict, at) => `${keys[at]}${JSON.stringify(verdict)}\n`).join(""));
    },
    close,
  };
}

/** Gives `write` the journal of `out`, to itself. The journal stays if that fails. */
export async function withJournal<T>(out: string, write: (journal: Journal) => Promise<T>): Promise<T> {
  const path = join(dirname(out), `.${basename(out).slice(0, 200)}.resume`);
  return asOnlyWriter(out, async () => {
    const journal = await openJournal(path);
    const result = await write(journal).finally(journal.close);
    await rm(path, { force: true });
    return result;
  });
}
