import { InputError } from "../../base/errors.js";
import { figure, listed, quoted } from "../../base/wording.js";
import { pairKey } from "../checks.js";
import { plainName } from "../columns.js";
import { labelsIn, stanceReader, UnknownLabel } from "../labels.js";
import { isBlank } from "../layout.js";
import type { Post, ReadOptions, Stance } from "../types.js";
import type { Step } from "./step.js";

/** At least `agree` votes, and at least the share `agree / of` of those cast. */
interface Floor {
  agree: number;
  of: number;
}

function parseFloor(text: string): Floor {
  const [, agree, of] = (/^(\d+) *(?:\/|of) *(\d+)$/.exec(String(text).trim()) ?? []).map(Number);
  if (agree >= 1 && agree <= of) return { agree, of };
  throw new InputError(`--votes is ${quoted(text)}. Give the votes that must agree and the votes cast, as in 4/5.`);
}

/** The value with the most votes, if it reaches the floor and has no equal. */
function winner<T>(votes: readonly T[], { agree, of }: Floor): { value: T; count: number } | undefined {
  const [first, second] = [...new Set(votes)]
    .map((value) => ({ value, count: votes.filter((vote) => vote === value).length }))
    .sort((a, b) => b.count - a.count);
  const wins =
    first && first.count >= agree && first.count * of >= agree * votes.length && first.count !== second?.count;
  return wins ? first : undefined;
}

/** Gives a row's votes: its stance, or its cells in the vote columns. */
function voteReader(columns: readonly string[] | undefined, labels: ReadOptions["labels"]): (post: Post) => Stance[] {
  if (!columns) return (post) => (post.stance ? [post.stance] : []);
  const readStance = stanceReader(labels);
  return (post) =>
    columns.flatMap((wanted) => {
      const names = Object.keys(post.columns ?? {});
      const name = names.find((name) => plainName(name) === plainName(wanted));
      if (name === undefined) {
        throw new InputError(
          `Post ${post.id} has no column ${quoted(wanted)}. Give --vote-columns from ${listed(names)}.`,
        );
      }
      try {
        return labelsIn(post.columns?.[name]).flatMap((label) => readStance(String(label ?? "")) ?? []);
      } catch (error) {
        throw error instanceof UnknownLabel
          ? new InputError(`Post ${post.id}, column ${name}: ${error.message}`)
          : error;
      }
    });
}

/** Makes one post of the rows that share a text and a claim, where enough of their votes agree on each label. */
export function mergeVotes(
  floorText: string,
  columns: readonly string[] | undefined,
  labels: ReadOptions["labels"],
): Step {
  const floor = parseFloor(floorText);
  const votesOf = voteReader(columns, labels);
  return async function* (batches, report) {
    const groups = new Map<string, Post[]>();
    for await (const posts of batches) {
      for (const post of posts) {
        const key = pairKey(isBlank(post.text) ? { ...post, text: post.id } : post);
        if (!groups.get(key)?.push(post)) groups.set(key, [post]);
      }
    }

    const merged: Post[] = [];
    for (const rows of groups.values()) {
      const stances = rows.flatMap(votesOf);
      const premises = rows.flatMap((row) => row.premise ?? []);
      const stance = winner(stances, floor);
      // Beside vote columns, a row's one premise is a verdict and not a vote.
      const premise = winner(premises, columns && rows.length === 1 ? { agree: 1, of: 1 } : floor);
      if (!stance || (premises.length > 0 && !premise)) continue;
      // What differs between the rows, such as the annotator's name, is not the post's.
      const shared = Object.entries(rows[0].columns ?? {}).filter(([name, value]) =>
        rows.every((row) => JSON.stringify(row.columns?.[name]) === JSON.stringify(value)),
      );
      const tally = { votes_for: stance.count, votes_cast: stances.length };
      merged.push({
        ...rows[0],
        stance: stance.value,
        premise: premise?.value,
        columns: { ...Object.fromEntries(shared), ...tally },
      });
    }
    report.detail = `rows made ${figure(groups.size)} posts, of which ${figure(groups.size - merged.length)} fell short of ${floor.agree} of ${floor.of}`;
    yield merged;
  };
}
