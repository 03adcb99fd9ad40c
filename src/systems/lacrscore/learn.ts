import { InputError } from "../../base/errors.js";
import { NONE } from "../../evaluation/scores.js";
import { truthOf } from "../../evaluation/tasks.js";
import { claimNumbering, distinctClaims } from "../../language/claims.js";
import { STANCES } from "../../posts/types.js";
import { type Tensor, zeros } from "../../tensor/tensor.js";
import { postHash } from "../post-hash.js";
import type { LabelledPost, Learned } from "../system.js";
import { calibrated } from "./calibrate.js";
import { projectAll } from "./projection.js";
import { encodeAll } from "./reading.js";
import type { Resources } from "./scorer.js";
import type { State, StoredPost, View } from "./state.js";

function appended(matrix: Tensor, more: Tensor): Tensor {
  const grown = zeros(matrix.dims[0] + more.dims[0], matrix.dims[1]);
  grown.data.set(matrix.data);
  grown.data.set(more.data, matrix.data.length);
  return grown;
}

/** The state with `given` in its graphs and its thresholds fitted again. A post that it holds already gets the new label. */
export async function learnPosts(
  state: State,
  { engine, encoders, onProgress }: Resources,
  given: readonly LabelledPost[],
  predicted: boolean,
): Promise<{ state: State; learned: Learned }> {
  const untrained = given.find((post) => !state.stances.includes(truthOf(post)));
  if (untrained) {
    throw new InputError(
      `Post ${untrained.id} is "${untrained.stance}", a stance that the model was trained without. Train again with it.`,
    );
  }
  const role = predicted ? "predicted" : "learned";
  const textOf = ({ text }: LabelledPost): { text?: string } => (state.keepText ? { text } : {});
  const byHash = new Map(given.map((post) => [postHash(post), post]));
  const [relabelled, promoted] = [new Set<string>(), new Set<string>()];
  const kept = state.posts.map((stored): StoredPost => {
    const post = byHash.get(stored.hash);
    // The model's own guess never replaces a label.
    if (!post || (predicted && stored.role !== "predicted")) return stored;
    const truth = truthOf(post);
    if (truth !== stored.truth) relabelled.add(stored.hash);
    if (stored.role === "dev") promoted.add(stored.hash);
    return { ...stored, truth, role: stored.role === "train" ? "train" : role, ...textOf(post) };
  });
  for (const { hash } of state.posts) byHash.delete(hash);
  // As in the paper, only a predicted Accept or Reject joins a graph.
  const fresh = [...byHash].filter(([, { stance }]) => !predicted || stance !== STANCES[NONE]);

  const claims = distinctClaims([...state.claims, ...fresh.map(([, { claim }]) => claim)]);
  const numberOf = claimNumbering(claims);
  const newClaims = claims.slice(state.claims.length);
  const added = fresh.map(([hash, post]): StoredPost => {
    return {
      id: post.id,
      claim: numberOf(post.claim),
      truth: truthOf(post),
      hash,
      role,
      ...textOf(post),
    };
  });
  const queries = fresh.map(([, { text }], at) => ({ text, claim: claims[added[at].claim] }));
  const views: View[] = [];
  for (const [at, view] of state.views.entries()) {
    const vectors = await encodeAll(
      encoders[at],
      view.kind,
      newClaims,
      queries,
      `Encoding for view ${at + 1}`,
      onProgress,
    );
    const more = projectAll(view.head, vectors, added);
    views.push({ ...view, posts: appended(view.posts, more.posts), claims: appended(view.claims, more.claims) });
  }
  const grown = { ...state, claims, posts: [...kept, ...added], views };
  return {
    state: (await calibrated(engine, grown)).state,
    learned: { added: added.length + promoted.size, relabelled: relabelled.size, newClaims },
  };
}
