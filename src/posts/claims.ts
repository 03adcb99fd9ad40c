import { checkOptions, checkPath } from "../base/arguments.js";
import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { CLAIM_SCHEMA } from "./columns.js";
import { readEntries } from "./formats/index.js";
import { Layouts, textOf } from "./layout.js";
import { BrokenRow, Source } from "./source.js";
import type { Claim, ReadOptions } from "./types.js";

/** Claims from a file in any format: a claim a line, a table of ids and texts, or JSON keyed by id. */
export async function readClaims(
  file: string,
  options: Pick<ReadOptions, "skipBroken" | "onWarning"> = {},
): Promise<Claim[]> {
  checkPath("the file of claims", file);
  checkOptions(options);
  const { skipBroken, onWarning } = options;
  // The other options describe the file of posts.
  const source = new Source(file, CLAIM_SCHEMA, { skipBroken, onWarning });
  const layouts = new Layouts(source);
  const claims = new Map<string, Claim>();
  for await (const entries of readEntries(source)) {
    for (const entry of entries) {
      try {
        const layout = layouts.of(entry, entries);
        const id = textOf(entry.cells[layout.id], "id").trim();
        const text = textOf(entry.cells[layout.text], "claim").trim();
        if (text === "") throw new BrokenRow("the claim is empty");
        const key = id === "" ? `text ${text}` : `id ${id}`;
        const earlier = claims.get(key);
        if (earlier && earlier.text !== text) throw new BrokenRow(`another claim has the id ${quoted(id)} too`);
        if (earlier) source.note("repeat", entry.line, () => "the claim repeats an earlier one, and is used once.");
        claims.set(key, id === "" ? { text } : { id, text });
      } catch (error) {
        source.recover(error, entry.line);
      }
    }
  }
  source.finish();
  if (claims.size === 0) throw source.error("it holds no claims. Write one on each line.");
  return [...claims.values()];
}

/** The claims that an option gives, as they are or as their file. */
export async function claimsOf(claims: string | readonly Claim[], options: ReadOptions): Promise<readonly Claim[]> {
  if (typeof claims === "string") return readClaims(claims, options);
  if (!Array.isArray(claims)) throw new InputError("Give claims as a file's path, or as a list of { text }.");
  const wrong = claims.findIndex((claim) => typeof claim?.text !== "string" || claim.text.trim() === "");
  if (wrong >= 0) throw new InputError(`claims[${wrong}] has no text. Give each claim as { text } or { id, text }.`);
  return claims;
}
