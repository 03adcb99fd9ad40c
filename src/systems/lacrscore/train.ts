import { InputError } from "../../base/errors.js";
import { groupBy } from "../../base/lists.js";
import { fetchEncoders } from "../../encoder/hub/locate.js";
import { createEngine } from "../../engine/engine.js";
import { NONE } from "../../evaluation/scores.js";
import { truthOf } from "../../evaluation/tasks.js";
import { claimNumbering, distinctClaims } from "../../language/claims.js";
import { encoderStore } from "../encoder-store.js";
import { postHash } from "../post-hash.js";
import type { LabelledPost, TrainingJob, TrainingReport } from "../system.js";
import { type Calibrated, calibrated } from "./calibrate.js";
import { chainLengths, viewPlans } from "./presets.js";
import { type Graphs, type StoredPost, writeState } from "./state.js";
import { type Data, type TrainedView, trainView } from "./train-view.js";

/** A longer chain is taken only if it lowers the dev loss by more than this. */
const WORTH_A_CHAIN = 0.005;

function numbered({ train, dev }: TrainingJob): Data {
  const claims = distinctClaims([...train, ...dev].map(({ claim }) => claim));
  const numberOf = claimNumbering(claims);
  const number = (post: LabelledPost) => ({ text: post.text, claim: numberOf(post.claim), truth: truthOf(post) });
  return { claims, train: train.map(number), dev: dev.map(number) };
}

function graphsOf(job: TrainingJob, data: Data, views: TrainedView[]): Omit<Graphs, "maxChain"> {
  const { ke: model, dim, chains, keepText } = job.settings;
  const stored = (role: "train" | "dev"): StoredPost[] =>
    job[role].map((post, at) => {
      const { claim, truth } = data[role][at];
      return {
        id: post.id,
        claim,
        truth,
        hash: postHash(post),
        role,
        ...(keepText && role === "train" && { text: post.text }),
      };
    });
  return {
    model,
    dim,
    chains,
    keepText,
    stances: [...new Set(data.train.map(({ truth }) => truth))].sort(),
    claims: data.claims,
    trainedClaims: new Set(data.train.map(({ claim }) => claim)).size,
    posts: [...stored("train"), ...stored("dev")],
    views: views.map(({ view }) => view),
  };
}

function checkLinks({ train }: Data): void {
  const known = groupBy(
    train.filter(({ truth }) => truth !== NONE),
    ({ claim }) => claim,
  );
  if ([...known.values()].some((posts) => posts.length > 1)) return;
  throw new InputError(
    "No claim has two training posts that accept or reject it, so there are no links to learn. Label more posts.",
  );
}

export async function trainLacrscore(job: TrainingJob): Promise<TrainingReport> {
  const { settings, runtime, folder } = job;
  const data = numbered(job);
  const plans = viewPlans(settings);
  checkLinks(data);
  // What can fail does so before the long work starts.
  const engine = await createEngine(runtime);
  try {
    await fetchEncoders(plans, runtime.onProgress);
    const views: TrainedView[] = [];
    const store = encoderStore(folder);
    for (const plan of plans) views.push(await trainView(plan, data, store, job));

    const graphs = graphsOf(job, data, views);
    const tried: Calibrated[] = [];
    for (const maxChain of chainLengths(settings, data.dev.length)) {
      tried.push(await calibrated(engine, { ...graphs, maxChain }));
    }
    const { state, devMacroF1 } = tried.reduce((best, next) =>
      next.devLoss < best.devLoss - WORTH_A_CHAIN ? next : best,
    );
    await writeState(folder, state);
    return {
      devMacroF1,
      views: views.map(({ report }, at) => ({ ...report, weight: state.calibrations.trained.weights[at] })),
      maxChain: state.maxChain,
      devLossByChain: Object.fromEntries(tried.map(({ state: { maxChain }, devLoss }) => [maxChain, devLoss])),
    };
  } finally {
    await engine.close();
  }
}
