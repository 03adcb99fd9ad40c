// The verdicts of a run so far, a line for each row, kept beside the output until that is complete.
import { appendFile, mkdir, open, readdir, rm, truncate } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Verdict } from "./system.js";

export interface Journal {
  /** The verdicts that an earlier run reached for the next rows, as far as its keys are the same. */
  recall(keys: readonly string[]): Promise<Verdict[]>;
  append(keys: readonly string[], verdicts: readonly Verdict[]): Promise<void>;
  close(): Promise<void>;
  /** For when the output is complete. */
  remove(): Promise<void>;
}

export async function openJournal(out: string): Promise<Journal> {
  const [folder, prefix] = [dirname(out), `.${basename(out).slice(0, 200)}.`];
  const path = join(folder, `${prefix}resume`);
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
      await mkdir(folder, { recursive: true });
      await appendFile(path, verdicts.map((verdict, at) => `${keys[at]}${JSON.stringify(verdict)}\n`).join(""));
    },
    close,
    async remove() {
      await rm(path, { force: true });
      // The run that was killed left its draft of the output too.
      const drafts = size > 0 ? await readdir(folder) : [];
      const isDraft = (name: string): boolean =>
        name.startsWith(prefix) && /^[0-9a-f]+\.partial$/.test(name.slice(prefix.length));
      for (const name of drafts.filter(isDraft)) await rm(join(folder, name), { force: true });
    },
  };
}
