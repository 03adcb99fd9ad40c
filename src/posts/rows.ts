import { namesLabel } from "./columns.js";
import type { Claim, Post, Row } from "./types.js";

/** Names that would win over `text` and `id` when the row is read again. */
const OUTRANKS_OURS = /^(full.?text|id.?str)$/i;

/** Plain assignment would lose a column named `__proto__`. */
export function setColumn(row: Row, name: string, value: unknown): void {
  if (name === "__proto__") Object.defineProperty(row, name, { value, enumerable: true, writable: true });
  else row[name] = value;
}

export function without(record: Row, unwanted: (name: string) => boolean): Row {
  return Object.fromEntries(Object.entries(record).filter(([name]) => !unwanted(name)));
}

/**
 * A post as a row to write: id, claim and text, what a command has `added`, then the post's labels, date and other
 * columns. A value whose name is taken, in any case, is kept as `input_<name>`.
 */
export function toRow(post: Post, added: Row = {}): Row {
  const { id, claim, text } = post;
  const row: Row = claim === undefined ? { id, text, ...added } : { id, claim, text, ...added };
  const keep = (name: string, value: unknown): void => {
    if (value === undefined) return;
    let free = OUTRANKS_OURS.test(name) ? `input_${name}` : name;
    while (Object.hasOwn(row, free) || Object.hasOwn(row, free.toLowerCase())) free = `input_${free}`;
    setColumn(row, free, value);
  };
  keep("stance", post.stance);
  keep("premise", post.premise);
  keep("claim_id", post.claimId);
  keep("date", post.date);
  for (const name in post.columns) {
    if (post.date === undefined || name.toLowerCase() !== "date") keep(name, post.columns[name]);
  }
  return row;
}

/** The post paired with a claim. Its labels were about its own claim, so for another they become `input_` columns. */
export function withClaim(post: Post, { id: claimId, text: claim }: Claim): Post {
  const pairing = claimId === undefined ? { claim } : { claim, claimId };
  if (post.claim === claim) return { ...post, ...pairing };
  const { claim: own, claimId: ownId, stance, premise, columns: others, ...rest } = post;
  const columns: Row = {};
  const keep = (name: string, value: unknown): void => {
    if (value !== undefined) setColumn(columns, Object.hasOwn(columns, name) ? `input_${name}` : name, value);
  };
  for (const [name, value] of Object.entries({ claim: own, claim_id: ownId, stance, premise }))
    keep(`input_${name}`, value);
  for (const name in others) keep(namesLabel(name) ? `input_${name}` : name, others[name]);
  return { ...rest, ...pairing, columns };
}
