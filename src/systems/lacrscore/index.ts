// LACRscore (Weinzierl and Harabagiu, 2022): a post takes the stance that is most consistent with the known posts.
import { stat } from "node:fs/promises";
import pLimit from "p-limit";
import { ResourceError } from "../../base/errors.js";
import { createEngine } from "../../engine/engine.js";
import { encoderFolder, whileUnchanged } from "../folder.js";
import type { Runtime, Scorer, System } from "../system.js";
import { learnPosts } from "./learn.js";
import { openViewEncoder } from "./reading.js";
import { scoreWith } from "./scorer.js";
import { readState, type State, stateFile, writeState } from "./state.js";

async function stampOf(folder: string): Promise<string> {
  const { ino, size, mtimeMs } = await stat(stateFile(folder));
  return `${ino} ${size} ${mtimeMs}`;
}

async function open(folder: string, runtime: Runtime): Promise<Scorer> {
  let stamp = await stampOf(folder);
  let { state, digest } = await readState(folder);
  const encoders = await Promise.all(
    state.views.map(({ kind }, at) => openViewEncoder(kind, encoderFolder(folder, at), runtime)),
  );
  const resources = { encoders, engine: await createEngine(runtime), onProgress: runtime.onProgress };
  const inTurn = pLimit(1);
  const partsOf = (current: State) => ({
    graphsDigest: digest,
    claims: current.claims,
    trainedOn: new Set(current.posts.filter(({ role }) => role !== "dev").map(({ hash }) => hash)),
    score: scoreWith(current, resources),
  });

  const scorer: Scorer = {
    ...partsOf(state),
    get precision() {
      return encoders[0].precision;
    },
    needsWholeInput: state.chains === "batch",
    learn: (posts, predicted) =>
      inTurn(async () => {
        const result = await learnPosts(state, resources, posts, predicted);
        await whileUnchanged(folder, async () => {
          if ((await stampOf(folder)) !== stamp) {
            throw new ResourceError(
              `${folder} was changed by another run in the meantime, so nothing was learned. Run it again.`,
            );
          }
          digest = await writeState(folder, result.state);
          stamp = await stampOf(folder);
          state = result.state;
        });
        Object.assign(scorer, partsOf(state));
        return result.learned;
      }),
    async close() {
      await Promise.all([resources.engine, ...encoders].map((part) => part.close()));
    },
  };
  return scorer;
}

export const lacrscore: System = {
  train: async (job) => (await import("./train.js")).trainLacrscore(job),
  open,
};
