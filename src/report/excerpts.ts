import { Best } from "../posts/best.js";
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
  evidence: { id: string; stance: Stance; text?: string }[];
}

/** Another tool's column of this name may hold anything. What is not evidence is passed over. */
function evidenceOf(cell: unknown): Excerpt["evidence"] {
  let list = cell;
  try {
    if (typeof cell === "string") list = JSON.parse(cell);
  } catch {
    return [];
  }
  return (Array.isArray(list) ? list : [])
    .slice(0, MOST_EVIDENCE)
    .filter(isRecord)
    .flatMap(({ id, stance: label, text }) => {
      const stance = STANCES.find((name) => name === label);
      const short = typeof text === "string" ? text.slice(0, LONGEST.evidence) : undefined;
      return stance ? { id: String(id).slice(0, LONGEST.id), stance, text: short } : [];
    });
}

/** The posts of one claim that are worth reading. */
export class Excerpts {
  private size = KEPT.most;
  /** The surest of each stance, then the least sure of any. */
  private lists = Array.from({ length: STANCES.length + 1 }, () => new Best<Excerpt>(this.size));

  /** `claims` is how many there are so far. The more, the fewer posts each keeps, which bounds the memory. */
  add(row: Predicted, claims: number): void {
    if (row.text === "") return;
    while (this.size > 1 && this.size * claims > KEPT.inAll) this.halve();
    const probability = row.probabilities?.[row.stance];
    offer(this.lists[STANCES.indexOf(row.stance)], row, probability ?? 0);
    if (probability !== undefined) offer(this.lists[STANCES.length], row, -probability);
  }

  ranked(): { surest: Excerpt[][]; unsure: Excerpt[] } {
    const lists = this.lists.map((list) => list.ranked().map(({ item }) => item));
    return { surest: lists.slice(0, STANCES.length), unsure: lists[STANCES.length] };
  }

  private halve(): void {
    this.size /= 2;
    this.lists = this.lists.map((list) => {
      const shorter = new Best<Excerpt>(this.size);
      for (const { item, score } of list.ranked()) shorter.add(item, score);
      return shorter;
    });
  }
}

function offer(list: Best<Excerpt>, row: Predicted, score: number): void {
  if (score <= list.floor) return;
  const text = row.text.slice(0, LONGEST.post);
  // Copies of one post would fill the list.
  if (list.ranked().some(({ item }) => item.text === text)) return;
  const excerpt: Excerpt = {
    id: row.id.slice(0, LONGEST.id),
    text,
    cut: text.length < row.text.length,
    stance: row.stance,
    probability: row.probabilities?.[row.stance],
    date: row.date?.slice(0, 10),
    evidence: evidenceOf(row.columns?.evidence),
  };
  // A copy, as a slice of the file's text would keep its whole block in memory.
  list.add(structuredClone(excerpt), score);
}
