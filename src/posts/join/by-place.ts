// Pairing by place is right only for files that were written in step, so every sign that they were not stops the run.
import { InputError } from "../../base/errors.js";
import { hashOf } from "../../base/hash.js";
import { counted, figure, quoted } from "../../base/wording.js";
import { duplicateKey } from "../checks.js";
import type { Post } from "../types.js";
import { idOf, type Side } from "./side.js";

const PLACE = "";

/** Each column's values, with the id or, for posts without, their places. */
function columnsOf(posts: readonly Post[], { hasIds, hasClaims }: Side): Map<string, string[]> {
  const names = Object.keys(posts[0]?.columns ?? {});
  const columns = new Map(names.map((name) => [name, posts.map((post) => String(post.columns?.[name] ?? "").trim())]));
  if (hasClaims)
    columns.set(
      "claim",
      posts.map(({ claim = "" }) => duplicateKey(claim)),
    );
  return columns.set(
    hasIds ? "id" : PLACE,
    posts.map((post, at) => (hasIds ? idOf(post) : String(at + 1))),
  );
}

/** The same for two columns that hold the same keys in any order. Absent where a value repeats. */
function keysDigest(values: readonly string[]): string | undefined {
  return new Set(values).size === values.length ? hashOf(values.toSorted()) : undefined;
}

/** Refuses to pair the labels with the rows by place, unless they are as many and agree in all that they share. */
export function checkInStep(
  labels: readonly Post[],
  rows: readonly Post[],
  sides: Record<"labels" | "rows", Side>,
): void {
  const ours = columnsOf(labels, sides.labels);
  const theirs = columnsOf(rows, sides.rows);
  const fault = (cause: string, column = "NAME"): InputError =>
    new InputError(
      `${sides.labels.name} and ${sides.rows.name} have no ids or texts to be joined by, and ${cause}. ` +
        `Give both an id column, or name it with --id-column ${column}.`,
    );
  const nameOption = (...names: string[]): string | undefined =>
    names.filter((name) => ![PLACE, "id", "claim"].includes(name)).map(quoted)[0];
  if (labels.length !== sides.rows.count) {
    const shared = [...ours.keys()].filter((name) => theirs.has(name));
    throw fault(`have ${counted(labels.length, "row")} and ${figure(sides.rows.count)}`, nameOption(...shared));
  }
  const digests = new Map([...theirs].map(([name, values]) => [name, keysDigest(values)]));
  for (const [name, values] of ours) {
    const digest = keysDigest(values);
    for (const [other, others] of theirs) {
      if (name !== other && (digest === undefined || digest !== digests.get(other))) continue;
      const at = values.findIndex((value, row) => value !== others[row]);
      if (at < 0) continue;
      const cause = `are not in the same order: row ${at + 1} has ${quoted(values[at])} and ${quoted(others[at])}`;
      throw fault(cause, nameOption(other, name));
    }
  }
}
