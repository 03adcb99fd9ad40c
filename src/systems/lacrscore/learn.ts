import { InputError } from "../../engine/errors.js";
import { NONE } from "../../evaluation/scores.js";
import { STANCES } from "../../posts/types.js";
import { applyDense } from "../../tensor/layers.js";
import { rowOf, stack, type Tensor } from "../../tensor/tensor.js";
import { postHash } from "../hash.js";
import type { LabelledPost, Learned } from "../system.js";
import { calibrated } from "./calibrate.js";
import { CLAIM, embedPost } from "./projection.js";
import { inputOf } from "./reading.js";
import type { Machinery } from "./scorer.js";
import { claimNumbering, distinctClaims, type State, type StoredPost } from "./state.js";

function appended(matrix: Tensor, rows: Float32Array[]): Tensor {
  return stack([...Array.from({ length: matrix.dims[0] }, (_, at) => rowOf(matrix, at)), ...rows], matrix.dims[1]);
}

/** The state with `given` in its graphs and its thresholds fitted again. A post that it holds already gets the new label. */
export async function learnPosts(
  state: State,
  { engine, encoders }: Machinery,
  given: readonly LabelledPost[],
  predicted: boolean,
): Promise<{ state: State; learned: Learned }> {
  const untrained = given.find(({ stance }) => !state.stances.includes(STANCES.indexOf(stance)));
  if (untrained) {
    throw new InputError(
      `Post ${untrained.id} is "${untrained.stance}", a stance that the model was trained without. Train again with it.`,
    );
  }
  const byHash = new Map(given.map((post) => [postHash(post), post]));
  const relabelled = new Set<string>();
  const kept = state.posts.map((stored): StoredPost => {
    const post = byHash.get(stored.hash);
    // The model's own guess never replaces a label.
    if (!post || (predicted && stored.role !== "predicted")) return stored;
    const truth = STANCES.indexOf(post.stance);
    if (truth !== stored.truth) relabelled.add(stored.hash);
    return { ...stored, truth, role: stored.role === "predicted" && !predicted ? "learned" : stored.role };
  });
  for (const { hash } of state.posts) byHash.delete(hash);
  // As in the paper, only a predicted Accept or Reject joins a graph.
  const fresh = [...byHash].filter(([, { stance }]) => !predicted || stance !== STANCES[NONE]);

  const claims = distinctClaims([...state.claims, ...fresh.map(([, { claim }]) => claim)]);
  const [numberOf, newClaims] = [claimNumbering(claims), claims.slice(state.claims.length)];
  const added = fresh.map(([hash, { id, claim, stance, text }]): StoredPost => {
    const [truth, role] = [STANCES.indexOf(stance), predicted ? "predicted" : "learned"] as const;
    return { id, claim: numberOf(claim), truth, hash, role, ...(state.keepText && { text }) };
  });
  const views = state.views.map(async (view, at) => {
    const inputs = fresh.map(([, { text }], post) => inputOf(view.kind, { text, claim: claims[added[post].claim] }));
    const postVectors = await encoders[at].vectors(inputs);
    const claimVectors = await encoders[at].vectors(newClaims.map((text) => ({ text })));
    return {
      ...view,
      posts: appended(
        view.posts,
        postVectors.map((vector, post) => embedPost(view.head, vector, added[post].claim)),
      ),
      claims: appended(
        view.claims,
        claimVectors.map((vector) => applyDense(vector, view.head, CLAIM)),
      ),
    };
  });
  const grown = { ...state, claims, posts: [...kept, ...added], views: await Promise.all(views) };
  return {
    state: (await calibrated(engine, grown)).state,
    learned: { added: added.length, relabelled: relabelled.size, newClaims },
  };
}
