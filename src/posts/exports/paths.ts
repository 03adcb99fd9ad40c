import { quoted } from "../../base/wording.js";
import { BrokenRow } from "../source.js";
import type { Row } from "../types.js";
import { isRecord } from "./platform.js";

interface Path {
  name: string;
  keys: string[];
}

/** A value with each list on the paths narrowed to one item, and what the paths lead to there, by their names. */
export interface Branch {
  value: unknown;
  found: Row;
}

/**
 * Follows the options that name a nested field, as `user.bio` or `answers[0].label`. A path through a list gives a branch
 * for each item that has the field, and paths through one list stay in step.
 */
export function branchesOf(row: Row, names: readonly string[]): Branch[] {
  const paths = names
    .filter((name) => !Object.hasOwn(row, name))
    .map((name) => ({ name, keys: name.split(/[.[\]]+/).filter((key) => key !== "" && key !== "*") }));
  return follow(row, paths);
}

function follow(value: unknown, paths: readonly Path[]): Branch[] {
  if (Array.isArray(value) && !paths.every(({ keys }) => /^\d+$/.test(keys[0]))) {
    const branches = value.flatMap((item) => follow(item, paths)).filter(({ found }) => Object.keys(found).length > 0);
    return branches.length > 0 ? branches : [{ value, found: {} }];
  }
  const ended = paths.filter(({ keys }) => keys.length === 0).map(({ name }) => [name, value]);
  let branches: Branch[] = [{ value, found: Object.fromEntries(ended) }];
  if (typeof value !== "object" || value === null) return branches;
  for (const key of new Set(paths.flatMap(({ keys }) => keys.slice(0, 1)))) {
    if (!Object.hasOwn(value, key)) continue;
    const onward = paths.filter(({ keys }) => keys[0] === key).map(({ name, keys }) => ({ name, keys: keys.slice(1) }));
    const inner = follow((value as Row)[key], onward);
    if (inner.length > 1 && branches.length > 1) {
      throw new BrokenRow(
        `${quoted(onward[0].name)} and another column go through two lists, whose items have no pairs`,
      );
    }
    branches = branches.flatMap((outer) =>
      inner.map((branch) => ({
        value: isRecord(outer.value) ? { ...outer.value, [key]: branch.value } : [branch.value],
        found: { ...outer.found, ...branch.found },
      })),
    );
  }
  return branches;
}
