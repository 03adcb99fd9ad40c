import { InputError } from "../../base/errors.js";
import { figure, quoted } from "../../base/wording.js";
import { duplicateKey } from "../checks.js";
import { HASHTAG_SCHEMA } from "../columns.js";
import { HASHTAG, URL_IN_TEXT } from "../patterns.js";
import { batchesOf, collect } from "../read.js";
import type { Post, ReadOptions } from "../types.js";
import { eachPost, type Step } from "./step.js";

const tagKey = (hashtag: string): string => duplicateKey(hashtag).replace(/^[#＃]/, "");

/** Labels a post that has no stance by its hashtags, from a table of hashtag, stance and, optionally, claim. */
export async function weakLabels(file: string, { labels, claims, onWarning }: ReadOptions): Promise<Step> {
  const table = new Map<string, Post[]>();
  for (const row of await collect(batchesOf(file, { labels, claims, onWarning }, HASHTAG_SCHEMA))) {
    if (!row.stance)
      throw new InputError(`${file}: ${quoted(row.text)} has no stance. Give it one in a column "stance".`);
    table.set(tagKey(row.text), [...(table.get(tagKey(row.text)) ?? []), row]);
  }

  const counts = { untagged: 0, mixed: 0 };
  const labelled = (post: Post, rows: readonly Post[]): Post => {
    const stances = new Set(rows.map((row) => row.stance));
    if (stances.size !== 1) {
      counts[stances.size === 0 ? "untagged" : "mixed"]++;
      return post;
    }
    return { ...post, stance: rows[0].stance, columns: { ...post.columns, labelled_by: "hashtags" } };
  };

  const step = eachPost((post, report) => {
    if (post.stance) return post;
    const tags = post.text.replace(URL_IN_TEXT, "").match(HASHTAG) ?? [];
    const rows = tags.flatMap((tag) => table.get(tagKey(tag)) ?? []);
    // A post without a claim takes each claim that its hashtags are listed for.
    const named = post.claim === undefined ? new Set(rows.flatMap((row) => row.claim ?? [])) : new Set<string>();
    const pairs = named.size === 0 ? [post] : [...named].map((claim) => ({ ...post, claim }));
    return pairs.map((pair) => {
      const about = (row: Post): boolean => !row.claim || duplicateKey(row.claim) === duplicateKey(pair.claim ?? "");
      const result = labelled(pair, rows.filter(about));
      if (result.stance) report.changed++;
      return result;
    });
  });
  return async function* (batches, report) {
    yield* step(batches, report);
    report.detail = `left unlabelled: ${figure(counts.untagged)} with no listed hashtag, ${figure(counts.mixed)} with mixed ones`;
  };
}
