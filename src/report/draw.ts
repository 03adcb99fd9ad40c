import { existsSync } from "node:fs";
import { checkOptions, checkWhole } from "../base/arguments.js";
import { Best } from "../base/best.js";
import { destinationOf } from "../base/destination.js";
import { InputError } from "../base/errors.js";
import { seeded } from "../base/random.js";
import { warnUnused } from "../base/unused-options.js";
import { quoted } from "../base/wording.js";
import { pairKey } from "../posts/checks.js";
import { checkOutput, writeRows } from "../posts/output/write.js";
import { type Files, inputsOf } from "../posts/read.js";
import type { Post, Row } from "../posts/types.js";
import { type InputOptions, predictionsOf } from "./input.js";

export interface DrawOptions extends InputOptions {
  /** Posts to draw. */
  size: number;
  /** In place of a random sample, each claim's least sure posts: those that teach a model most. */
  leastSure?: boolean;
  /** Default 1. */
  seed?: number;
  /** A new file, in any format that rows are written in. Default: standard output. */
  out?: string;
}

/**
 * Writes predicted posts to label, and gives their count. The order is such that the first rows are a sample of the
 * same kind. The model's stance is left out, as it would sway the labels.
 */
export async function drawSample(files: Files, options: DrawOptions): Promise<number> {
  checkOptions(options);
  const { size, seed = 1, leastSure, out } = options;
  checkWhole("size", size ?? 0);
  checkWhole("seed", seed, 0);
  if (leastSure) warnUnused(options, ["seed"], "the least sure posts are not drawn by chance");
  warnUnused(options, ["dateColumn", "dateOrder", "premiseColumn"], "a sample holds only ids, claims and texts");
  await checkOutput(out, inputsOf(files, options));
  if (out !== undefined && out !== "-" && existsSync(await destinationOf(out)))
    throw new InputError(`${out} exists, and may hold your labels. Remove it, or give --out another name.`);

  const random = seeded(seed, "sample");
  const drawn = new Map<string, Best<Row>>();
  // A random sample must keep its retweets. Otherwise one label serves them all.
  const met = new Set<string>();
  const isRepeat = (post: Post): boolean => met.size === met.add(pairKey(post)).size;
  for await (const rows of predictionsOf(files, options)) {
    for (const { id, claim, text, probabilities } of rows) {
      if (leastSure && !probabilities)
        throw new InputError(
          `Post ${quoted(id)} has no probabilities to tell how sure it is. Give what predict wrote.`,
        );
      const [group, lot] = leastSure ? [claim, -Math.max(...Object.values(probabilities ?? {}))] : ["", random()];
      const best = drawn.get(group) ?? new Best(size);
      // Copies, as a slice of the file's text would keep its whole block in memory.
      if (!drawn.has(group)) drawn.set(structuredClone(group), best);
      if (lot <= best.floor || (leastSure && isRepeat({ id, claim, text }))) continue;
      best.add(structuredClone({ id, claim, text, stance: "" }), lot);
    }
  }
  // The claims take turns.
  const ranked = [...drawn.values()].flatMap((best) => best.ranked().map(({ item }, rank) => ({ item, rank })));
  const inTurn = ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  return writeRows(out, [inTurn.slice(0, size)]);
}
