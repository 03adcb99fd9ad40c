import { isRecord } from "../posts/exports/platform.js";
import { STANCES, type Stance } from "../posts/types.js";
import type { Predicted } from "./counts.js";

/** In characters. An encoder reads less of a post than this, so a cut one still serves `learn`. */
const LONGEST = { post: 2000, evidence: 400, id: 400 };
const MOST_EVIDENCE = 3;
/** Posts in each of a claim's lists: as many as `inAll` leaves for it. */
const KEPT = { most: 16, inAll: 8192 };

export interface Excerpt {
  id: string;
  text: string;
  cut: boolean;
  stance: Stance;
  probability?: number;
  date?: string;
  /** `claim` is set where the known post is on another claim. */
  evidence: { id: string; stance: Stance; text?: string; claim?: string }[];
}

/** The start of a text, as a copy: a slice would keep its whole block of the file in memory. */
function copied(text: string, length: number): string {
  return Buffer.from(text.slice(0, length)).toString();
}

/** Another tool's column of this name may hold anything. What is not evidence is passed over. */
function evidenceOf(row: Predicted): Excerpt["evidence"] {
  const short = (value: unknown): string | undefined =>
    typeof value === "string" ? copied(value, LONGEST.evidence) : undefined;
  let list = row.columns?.evidence;
  try {
    if (typeof list === "string") list = JSON.parse(list);
  } catch {
    return [];
  }
  return (Array.isArray(list) ? list : [])
    .slice(0, MOST_EVIDENCE)
    .filter(isRecord)
    .flatMap(({ id, stance: label, text, claim }) => {
      const stance = STANCES.find((name) => name === label);
      const other = claim === row.claim ? undefined : short(claim);
      return stance ? { id: copied(String(id), LONGEST.id), stance, text: short(text), claim: other } : [];
    });
}

function excerptOf(row: Predicted): Excerpt {
  return {
    id: copied(row.id, LONGEST.id),
    text: copied(row.text, LONGEST.post),
    cut: row.text.length > LONGEST.post,
    stance: row.stance,
    probability: row.probabilities?.[row.stance],
    date: row.date && copied(row.date, "2024-02-01".length),
    evidence: evidenceOf(row),
  };
}

/** The posts of one claim that are worth reading. */
export class Excerpts {
  /** The surest of each stance, surest first. */
  readonly surest: Excerpt[][] = STANCES.map(() => []);
  /** Least sure first. */
  readonly unsure: Excerpt[] = [];

  /** `claims` is how many there are so far. The more, the fewer posts each keeps, which bounds the memory. */
  add(row: Predicted, claims: number): void {
    if (row.text === "") return;
    const size = Math.max(1, Math.min(KEPT.most, Math.floor(KEPT.inAll / claims)));
    const probability = row.probabilities?.[row.stance];
    offer(this.surest[STANCES.indexOf(row.stance)], size, row, (kept) => (probability ?? 0) > (kept.probability ?? 0));
    if (probability !== undefined) offer(this.unsure, size, row, (kept) => probability < (kept.probability ?? 0));
  }
}

function offer(list: Excerpt[], size: number, row: Predicted, beats: (kept: Excerpt) => boolean): void {
  if (list.length >= size && !beats(list[size - 1])) return;
  // Copies of one post would fill the list.
  const text = row.text.slice(0, LONGEST.post);
  if (list.some((kept) => kept.text === text)) return;
  list.splice(list.findLastIndex((kept) => !beats(kept)) + 1, 0, excerptOf(row));
  list.splice(size);
}
