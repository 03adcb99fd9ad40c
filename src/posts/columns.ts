import type { ReadOptions } from "./types.js";

export const ROLES = ["text", "id", "claim", "claimId", "stance", "premise", "date"] as const;
export type Role = (typeof ROLES)[number];

/** Which columns a kind of file has. */
export interface Schema {
  noun: string;
  needsText: boolean;
  /** Names alone decide and no row is left out, as the caller is a program that wants an answer for each. */
  literal?: boolean;
  /** Each role's usual names, in tiers, the best first. See rivals.ts for a text or claim that has several. */
  tiers: Partial<Record<Role, readonly (readonly string[])[]>>;
  /** The columns that the user named. */
  chosen: Partial<Record<Role, string>>;
}

const tiers = (...lists: string[]): string[][] => lists.map((list) => list.split(" "));

const POST_TIERS: Schema["tiers"] = {
  text: tiers(
    "fulltext",
    "text",
    "tweettext posttext replytext commenttext rawcontent tweetcontent textoriginal",
    "tweet tweets post posts content body message sentence selftext articlebody",
    "comment reply hitsentence",
  ),
  id: tiers("idstr", "id", "tweetid postid statusid", "commentid messageid bodyid", "uri"),
  claim: tiers("claim claimtext", "target target1 claim1", "mist sourcetext", "topic topicstr topictext"),
  claimId: tiers("claimid", "targetid mistid"),
  stance: tiers("stance", "stancelabel stance1", "label goldlabel label1"),
  premise: tiers("premise"),
  date: tiers(
    ..."date createdat createdutc timestamputc timestamp datetime postedat publishedat published publishdate postcreated createtime".split(
      " ",
    ),
  ),
};

/** These are too often something else to be taken for the claim alone, but may well be it rather than a topic. */
const CLAIM_LIKE = ["question", "statement", "proposition", "motion", "misconception", "hypothesis"];

const LABEL_NAMES = new Set([POST_TIERS.claimId, POST_TIERS.stance, POST_TIERS.premise].flat(2));

export const CLAIM_SCHEMA: Schema = {
  noun: "claim",
  needsText: true,
  tiers: {
    text: tiers("claim claims claimtext", "text", "target targets", "mist statement topic"),
    id: tiers("claimid", "id", "targetid mistid fid"),
  },
  chosen: {},
};

export const HASHTAG_SCHEMA: Schema = {
  noun: "hashtag",
  needsText: true,
  tiers: { ...POST_TIERS, text: tiers("hashtag hashtags", "tag tags keyword") },
  chosen: {},
};

export function postSchema(options: ReadOptions, needsText: boolean): Schema {
  const chosen = {
    text: options.textColumn,
    id: options.idColumn,
    claim: options.claimColumn,
    stance: options.stanceColumn,
    premise: options.premiseColumn,
    date: options.dateColumn,
  };
  return { noun: "post", needsText, tiers: POST_TIERS, chosen };
}

/** A name or a label without its case, spaces and punctuation: "Tweet ID" and "tweet_id" are one. */
export function plainName(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}

function spelled(names: readonly string[], wanted: string): number[] {
  const where = (test: (name: string) => boolean): number[] => names.flatMap((name, at) => (test(name) ? [at] : []));
  const exact = where((name) => name === wanted);
  return exact.length > 0 ? exact : where((name) => plainName(name) === plainName(wanted));
}

/** The columns whose names suit a role, in tiers. Some tiers are empty. */
export function rankedColumns(names: readonly string[], role: Role, schema: Schema): number[][] {
  const chosen = schema.chosen[role];
  if (chosen !== undefined) return [spelled(names, chosen)];
  const taken = Object.values(schema.chosen).flatMap((name) => (name === undefined ? [] : spelled(names, name)));
  const plain = names.map((name, at) => (taken.includes(at) ? "" : plainName(name)));
  // Beside "Stance 2", "Stance 1" is only one annotator's.
  const isOneOfMany = (name: string): boolean => name.endsWith("1") && plain.includes(`${name.slice(0, -1)}2`);
  const inTier = (tier: readonly string[]): number[] =>
    plain.flatMap((name, at) => (tier.includes(name) && !isOneOfMany(name) ? [at] : []));
  const ranked = (schema.tiers[role] ?? []).map(inTier);
  return role === "claim" && ranked.some((tier) => tier.length > 0) ? [...ranked, inTier(CLAIM_LIKE)] : ranked;
}

/** The columns with the best name for a role: none, the one, or several that have an equal right. */
export function candidates(names: readonly string[], role: Role, schema: Schema): number[] {
  return rankedColumns(names, role, schema).find((tier) => tier.length > 0) ?? [];
}

/** Whether a column of this name would be read as a label, or as the claim that a label is about. */
export function namesLabel(name: string): boolean {
  return LABEL_NAMES.has(plainName(name));
}

/** How many roles these names fill: how much they look like a header. */
export function rolesFilled(names: readonly string[], schema: Schema): number {
  return ROLES.filter((role) => candidates(names, role, schema).length > 0).length;
}
