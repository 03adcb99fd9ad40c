import { hash } from "node:crypto";
import { Best } from "../../base/best.js";
import { InputError } from "../../base/errors.js";
import { counted, figure } from "../../base/wording.js";
import { type Post, type ReadOptions, STANCES } from "../types.js";
import type { Step } from "./step.js";

/** A random sample with equally many posts of each stance that occurs, in input order. */
export function balancedSample(size: number, seed: number, onWarning: ReadOptions["onWarning"]): Step {
  return async function* (batches, report) {
    const drawn = new Map(STANCES.map((stance) => [stance, new Best<{ post: Post; place: number }>(size)]));
    let place = 0;
    for await (const posts of batches) {
      for (const post of posts) {
        const best = post.stance && drawn.get(post.stance);
        if (!best) continue;
        const lot = Number.parseInt(hash("sha1", `${seed} ${place++}`).slice(0, 12), 16);
        // A copy, as a slice of the file's text would keep its whole block in memory.
        if (lot > best.floor) best.add({ post: structuredClone(post), place }, lot);
      }
    }

    const groups = [...drawn]
      .map(([stance, best]) => ({ stance, lots: best.ranked() }))
      .filter(({ lots }) => lots.length > 0);
    if (groups.length === 0) {
      throw new InputError("No post has a stance to balance the sample by. Label some, or give --weak-labels FILE.");
    }
    const rarest = groups.reduce((a, b) => (b.lots.length < a.lots.length ? b : a));
    const each = Math.min(rarest.lots.length, Math.floor(size / groups.length));
    if (each === 0) throw new InputError(`A sample of ${size} cannot hold ${groups.length} stances. Ask for more.`);
    if (each < Math.floor(size / groups.length)) {
      onWarning?.(
        `"${rarest.stance}" has only ${counted(each, "post")}, so the sample is ${figure(each * groups.length)}, not ${figure(size)}.`,
      );
    }
    report.detail = `${figure(each)} each of ${groups.map(({ stance }) => stance).join(", ")}`;
    const sample = groups.flatMap(({ lots }) => lots.slice(0, each).map(({ item }) => item));
    yield sample.sort((a, b) => a.place - b.place).map(({ post }) => post);
  };
}
