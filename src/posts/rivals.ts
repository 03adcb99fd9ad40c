// Where several columns have a name that suits the text or the claim, what they hold decides.
import { plainName } from "./columns.js";
import { spellsStance } from "./labels.js";
import { HASHTAG, MENTION, URL_IN_TEXT } from "./patterns.js";

/** A column and its cells in the first rows. Lists of them are in order of rank. */
export interface Rival {
  name: string;
  /** The tier of its name. A lower one is the better name. */
  rank: number;
  cells: string[];
}

const LIST = /^(\[+\s*(["'{].*["'}])?\s*\]+|\{["'].*\})$/s;
const TOKENS = /^\[+["']\S.*["']\]+$/s;
const CODE = /^([a-z]{0,3}[-_]?\d+([.,]\d+)?|true|false)$/i;
/** A code that may be a name, as COP28 is. */
const NAME = /^[a-z]+[-_]?\d/i;
const NUMBER = /^[-_]?\d+$/;
const ADDRESS = /^(https?|at):\/\/\S+$/;
/** Several words, or a script that is written without spaces. */
const PROSE = /\S\s+\S|[^\0-\u0dff]{4}/;

const filled = ({ cells }: Rival): string[] => cells.filter((cell) => cell !== "");
const lengthOf = (rival: Rival): number => rival.cells.join("").length;
const variety = (rival: Rival): number => new Set(filled(rival)).size;
const isNamed = (rival: Rival, pattern: RegExp): boolean => pattern.test(plainName(rival.name));

function mostly(rival: Rival, pattern: RegExp): boolean {
  return 2 * filled(rival).filter((cell) => pattern.test(cell)).length > filled(rival).length;
}

export function holdsLists(rival: Rival): boolean {
  return mostly(rival, TOKENS);
}

function holdsWords(rival: Rival): boolean {
  return filled(rival).length > 0 && ![LIST, CODE, ADDRESS].some((pattern) => mostly(rival, pattern));
}

/** In machine learning, "target" is often the label. */
export function holdsLabels(rival: Rival): boolean {
  const isLabel = (cell: string): boolean => /^-?[0-3]$/.test(cell) || spellsStance(cell);
  return isNamed(rival, /^target$/) && filled(rival).length > 0 && filled(rival).every(isLabel);
}

function wordsOf(text: string): string {
  const bare = [/<[^<>]*>|&\w+;/g, URL_IN_TEXT, MENTION, HASHTAG].reduce(
    (rest, noise) => rest.replace(noise, " "),
    text,
  );
  return (bare.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

function inMostRows(a: Rival, b: Rival, test: (a: string, b: string) => boolean): boolean {
  const rows = a.cells.flatMap((cell, at) => (cell === "" ? [] : [test(wordsOf(cell), wordsOf(b.cells[at]))]));
  return rows.filter(Boolean).length >= 0.9 * rows.length;
}

/** Whether `part` is `whole` cut short, or stripped of its capitals and punctuation for some model. */
function isDerived(part: Rival, whole: Rival): boolean {
  const isStripped = (rival: Rival): boolean => !rival.cells.some((cell) => /[\p{Lu}.,!?]/u.test(cell));
  if (isStripped(part) && !isStripped(whole)) {
    return inMostRows(
      part,
      whole,
      (own, other) =>
        2 * own.split(" ").filter((word) => other.includes(word.slice(0, 4))).length >= own.split(" ").length,
    );
  }
  const isCut = part.cells.some((cell, at) => /…|\.\.\.$/.test(cell) && whole.cells[at].length > cell.length);
  return isCut && inMostRows(part, whole, (own, other) => other.startsWith(own));
}

/**
 * The columns that may be the text: one, or those between which the user has to choose. `ours` says that the row begins
 * as the rows that we write do, whose other columns are only carried along.
 */
export function textAmong(all: readonly Rival[], ours: boolean): Rival[] {
  const worded = all.filter(holdsWords);
  const whole = worded.filter((part) => !worded.some((other) => other !== part && isDerived(part, other)));
  if (whole.length === 0) return all.filter(({ rank }) => rank === all[0].rank);
  const [best, ...others] = whole;
  const competes = (rival: Rival): boolean => {
    if (inMostRows(rival, best, (own, other) => other.includes(own))) return false;
    if (rival.rank === best.rank) return true;
    // A remark here and there, or a single word, is no post.
    const fillsGap = rival.cells.some((cell, at) => cell !== "" && best.cells[at] === "");
    if (!mostly(rival, PROSE) || (2 * filled(rival).length <= filled(best).length && !fillsGap)) return false;
    if (!ours || !isNamed(best, /^text$/)) return true;
    return isNamed(rival, /^reply/) || variety(rival) >= 2 * variety(best) || lengthOf(rival) > 3 * lengthOf(best);
  };
  return [best, ...others.filter(competes)];
}

/** The same for the claim. With `byId`, the user gave claims, so a column may hold their ids. */
export function claimAmong(all: readonly Rival[], byId: boolean): Rival[] {
  const [first] = all;
  const isOutright = first.rank === 0 && all[1].rank > 0;
  if ((isOutright && holdsWords(first)) || (byId && mostly(first, CODE) && !holdsLabels(first))) return [first];
  const worded = all.filter(
    (rival) => (holdsWords(rival) || (rival === first && !isOutright && mostly(rival, NAME))) && !holdsLabels(rival),
  );
  if (worded.length === 0) return [first];
  // A claim that is an id, or blank so far, must not give way to a topic.
  if ((isOutright && !holdsLists(first)) || (mostly(first, NUMBER) && !holdsLabels(first))) return [first, ...worded];
  const distinct = worded.filter(
    (rival, at) =>
      (rival.rank === 0 || worded[0].rank > 0) &&
      !worded.slice(0, at).some((earlier) => inMostRows(rival, earlier, (own, other) => own === other)),
  );
  // A topic gives way to the claims that it only groups.
  const groups = (topic: Rival, claim: Rival): boolean =>
    isNamed(topic, /^topic/) &&
    !isNamed(claim, /^(topic|source)/) &&
    (isNamed(claim, /^target/) || lengthOf(claim) > lengthOf(topic)) &&
    new Set(claim.cells.map((cell, at) => `${cell}\0${topic.cells[at]}`)).size === new Set(claim.cells).size;
  return distinct.filter((topic) => !distinct.some((claim) => groups(topic, claim)));
}
