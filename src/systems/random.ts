// The random baseline: each label that the training posts hold is as likely as the others.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { seeded } from "../base/random.js";
import { softmax } from "../evaluation/calibration.js";
import { LABELS, truthOf } from "../evaluation/tasks.js";
import { postHash } from "./post-hash.js";
import { refuseEvidence, type System } from "./system.js";

const STATE = "random.json";
/** The draw only breaks the tie, as a guess has no right to be sure. */
const NUDGE = 0.01;

export const random: System = {
  async train({ train, settings: { task }, folder }) {
    const held = new Set(train.map(truthOf));
    await writeFile(join(folder, STATE), JSON.stringify(LABELS[task].map((_, label) => held.has(label))));
    return {};
  },
  async open(folder, _, { seed, task }) {
    const held: boolean[] = JSON.parse(await readFile(join(folder, STATE), "utf8"));
    return {
      task,
      precision: "float32",
      trainedOn: new Set(),
      async score(queries, evidence) {
        refuseEvidence("random", evidence);
        return queries.map((query) => {
          const draw = seeded(seed, postHash(query));
          return { probabilities: softmax(held.map((isHeld) => (isHeld ? NUDGE * draw() : -Infinity))) };
        });
      },
      async close() {},
    };
  },
};
