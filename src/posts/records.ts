import { listed } from "../base/wording.js";
import { candidates, ROLES, type Schema } from "./columns.js";
import { readEntries } from "./formats/index.js";
import { textOf } from "./layout.js";
import { BrokenRow, type Entry, Source } from "./source.js";
import type { ReadOptions } from "./types.js";

export interface Field {
  /** The column's usual names, as `plainName` spells them. An earlier one wins. */
  names: readonly string[];
  optional?: boolean;
}

/** A small table of something other than posts, in any format: the trimmed text of `fields` in each row. */
export async function readRecords<Name extends string>(
  file: string,
  fields: Record<Name, Field>,
  { skipBroken, onWarning }: ReadOptions,
): Promise<Record<Name, string>[]> {
  // Each field borrows a role, by which the reader finds the header and the delimiter.
  const wanted = Object.entries<Field>(fields).map(([name, field], at) => ({ ...field, name, role: ROLES[at] }));
  const tiers = Object.fromEntries(wanted.map(({ role, names }) => [role, names.map((name) => [name])]));
  const schema: Schema = { noun: wanted[0].name, needsText: true, tiers, chosen: {} };
  const source = new Source(file, schema, { skipBroken, onWarning });

  const recordOf = ({ names, cells, line }: Entry): Record<Name, string> => {
    const values = wanted.map(({ name, role, optional }) => {
      const found = candidates(names, role, schema);
      if (found.length > 1) throw source.error(`${found.length} columns could hold the ${name}. Rename one.`, line);
      if (found.length === 0 && !optional) {
        throw source.error(`there is no column "${name}" among ${listed(names)}. Add one, with a header.`, line);
      }
      const value = textOf(cells[found[0]], role).trim();
      if (value === "" && !optional) throw new BrokenRow(`the ${name} is empty`);
      return [name, value];
    });
    return Object.fromEntries(values);
  };

  const records: Record<Name, string>[] = [];
  for await (const entries of readEntries(source)) {
    for (const entry of entries) {
      try {
        records.push(recordOf(entry));
      } catch (error) {
        source.recover(error, entry.line);
      }
    }
  }
  source.finish();
  if (records.length === 0) throw source.error("it holds no rows. Check that it is the file you meant.");
  return records;
}
