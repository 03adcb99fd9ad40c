import { quoted } from "../../base/wording.js";
import { labelledRows, namesToolColumn } from "../labelling/index.js";
import { restoredNames } from "../labelling/label-studio.js";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { BrokenRow, type Entry, type Source } from "../source.js";
import type { Row } from "../types.js";
import { bluesky, jetstream } from "./bluesky.js";
import { namesSecondClaim, oneClaimEach } from "./claim-rows.js";
import { container } from "./container.js";
import { mastodon, outbox } from "./mastodon.js";
import { branchesOf } from "./paths.js";
import { isRecord, type Platform, type Unpacked } from "./platform.js";
import { reddit } from "./reddit.js";
import { telegram } from "./telegram.js";
import { xArchive, xV1, xV2, xV2Page, xWeb } from "./x.js";
import { youTubeApi, ytDlp } from "./youtube.js";
import { zeeschuimer } from "./zeeschuimer.js";

// biome-ignore format: a list
const PLATFORMS: readonly Platform[] = [
  xV1, xV2, xV2Page, xArchive, zeeschuimer, xWeb, bluesky, jetstream, mastodon, outbox, reddit, telegram, ytDlp, youTubeApi,
];

export interface Exported {
  rows: Row[];
  /** Sentences on what was left out or left unlabelled, one each time. */
  notices: string[];
}

/** The rows in a JSON value: a row as it is, a platform's post, a labelled item, or a list, page or thread of them. */
export function rowsOf(value: unknown, source: Source): Exported {
  const exported: Exported = { rows: [], notices: [] };
  const { paths } = source;

  /** `nested` is what the paths have led to so far. It stays with the row, whatever is unwrapped on the way. */
  const take = (found: Unpacked, depth: number, nested?: Row): void => {
    if ("items" in found) for (const inner of found.items) visit(inner, depth + 1, nested);
    else if ("notice" in found) exported.notices.push(`${found.notice} is not a post, and is left out.`);
    else {
      if ("remark" in found && found.remark) exported.notices.push(found.remark);
      for (const row of "post" in found ? [found.post] : found.rows) {
        for (const one of oneClaimEach(nested ? { ...row, ...nested } : row, source.schema)) exported.rows.push(one);
      }
    }
  };
  const visit = (item: unknown, depth: number, nested?: Row): void => {
    if (depth > LIMITS.jsonDepth) throw new BrokenRow(TOO_DEEP);
    if (paths.length === 0 || !isRecord(item)) take(unpack(item, source), depth, nested);
    else {
      for (const { value, found } of branchesOf(item, paths)) {
        take(unpack({ ...(value as Row), ...found }, source), depth, { ...nested, ...found });
      }
    }
  };
  visit(value, 0);
  return exported;
}

export function addEntries(entries: Entry[], { rows, notices }: Exported, line: number, source: Source): void {
  for (const row of rows) entries.push({ line, names: Object.keys(row), cells: Object.values(row) });
  for (const notice of notices) source.note(notice, line, () => notice);
}

/** A table's rows as they are, unless its columns are a labelling tool's or hold several claims. */
export async function* unpackTable(batches: AsyncIterable<Entry[]>, source: Source): AsyncGenerator<Entry[]> {
  for await (const batch of batches) {
    if (!batch[0]?.names.some((name) => namesToolColumn(name) || namesSecondClaim(name))) {
      yield batch;
      continue;
    }
    const entries: Entry[] = [];
    const header = restoredNames(batch[0].names);
    for (const { names, cells, line } of batch) {
      const row = Object.fromEntries(
        (names === batch[0].names ? header : restoredNames(names)).map((name, at) => [name, cells[at]]),
      );
      const { rows, remark } = labelledRows(row, source) ?? { rows: [row] };
      const each = rows.flatMap((one) => oneClaimEach(one, source.schema));
      addEntries(entries, { rows: each, notices: remark ? [remark] : [] }, line, source);
    }
    yield entries;
  }
}

function unpack(value: unknown, source: Source): Unpacked {
  const { schema } = source;
  const { text = "text" } = schema.chosen;
  if (Array.isArray(value)) {
    if (!value.some((item) => typeof item === "string")) return { items: value };
    throw new BrokenRow(`the row ${quoted(value)} is a list, whose values have no names`);
  }
  if (typeof value === "string") return { post: { [text]: value } };
  if (!isRecord(value)) throw new BrokenRow(`${quoted(value)} stands where a row should`);
  const labelled = labelledRows(value, source);
  if (labelled) return labelled;
  if (text !== "text" && typeof value[text] === "string") return { post: value };
  for (const platform of PLATFORMS) {
    const found = platform(value);
    if (found) return found;
  }
  return container(value, schema) ?? { post: value };
}
