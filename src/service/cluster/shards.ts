import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { writeAtomically } from "../../base/atomic.js";
import type { ClaimedPost } from "../../model/input.js";
import type { Prediction } from "../../model/stream.js";
import { type ShardJob, shardFiles, shardName } from "./jobs.js";

/** A shard is a small share of the rows before it, so that workers end together on an input of any size. */
const SHARD_ROWS = { least: 128, most: 1024, share: 1 / 32 };
const MOST_SHARD_CHARACTERS = 16_000_000;

export interface Shard {
  job: ShardJob;
  /** The place of its first row in the output, from 0. */
  first: number;
  rows: number;
}

/** Writes the posts into shards, the same ones for the same input. A post's claims stay together, to encode it once. */
export async function* cutShards(
  posts: AsyncIterable<ClaimedPost[]>,
  run: Omit<ShardJob, "shard">,
  shardSize?: number,
): AsyncGenerator<Shard> {
  let [index, first, characters] = [0, 0, 0];
  let lines: string[] = [];
  async function cut(): Promise<Shard> {
    const text = `[${lines.join(",\n")}]\n`;
    const shard = { job: { ...run, shard: shardName(++index, run.task, text) }, first, rows: lines.length };
    const { posts: path } = shardFiles(shard.job);
    if ((await readFile(path, "utf8").catch(() => "")) !== text) await writeAtomically(path, text);
    [first, characters, lines] = [first + lines.length, 0, []];
    return shard;
  }

  const { least, most, share } = SHARD_ROWS;
  for await (const pairs of posts) {
    for (const pair of pairs) {
      lines.push(JSON.stringify(pair));
      characters += lines[lines.length - 1].length;
      if (characters > MOST_SHARD_CHARACTERS) yield await cut();
    }
    if (lines.length >= (shardSize ?? Math.min(most, Math.max(least, first * share)))) yield await cut();
  }
  if (lines.length > 0) yield await cut();
}

export function isDone({ job }: Pick<Shard, "job">): boolean {
  return existsSync(shardFiles(job).rows);
}

/** A shard's rows, if they are there and whole. A damaged file is removed, so that the shard runs again. */
export async function readRows(shard: Shard): Promise<Prediction[] | undefined> {
  if (!isDone(shard)) return undefined;
  const path = shardFiles(shard.job).rows;
  const text = await readFile(path, "utf8");
  try {
    const rows = JSON.parse(text);
    if (rows.length === shard.rows) return rows;
  } catch {}
  await rm(path, { force: true });
  return undefined;
}
