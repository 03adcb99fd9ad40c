import { randomIndex, seeded } from "../../src/base/random.js";
import { STANCES, type Stance } from "../../src/posts/index.js";
import { file } from "../posts/support.js";

export const CLAIMS = ["Masks protect others", "Schools should close", "Garlic cures colds"];

export interface TestRow {
  id: string;
  claim: string;
  text: string;
  stance: Stance;
  probabilities: Record<Stance, number>;
  [column: string]: unknown;
}

export function row(id: number | string, claim: string, stance: Stance, sureness = 0.8, more = {}): TestRow {
  const rest = (1 - sureness) / 2;
  const probabilities = { accept: rest, reject: rest, none: rest, [stance]: sureness };
  return { id: String(id), claim, text: `Post number ${id}`, stance, probabilities, ...more };
}

/** Rows of a model that takes half of all rejections for acceptance, each with its `truth` beside it. */
export function biased(count: number, seed = 1): (TestRow & { truth: Stance })[] {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, at) => {
    const truth = STANCES[randomIndex(3, random)];
    const stance = truth === "reject" && random() < 0.5 ? "accept" : truth;
    return { ...row(at, CLAIMS[Math.floor(3 * random() ** 2)], stance, 0.5 + random() / 2), truth };
  });
}

export function rowsFile(rows: readonly object[], name = "labels.jsonl"): string {
  return file(name, rows.map((value) => JSON.stringify(value)).join("\n"));
}
