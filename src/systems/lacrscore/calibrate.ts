import { groupBy, mean } from "../../base/lists.js";
import type { Engine } from "../../engine/types.js";
import { type Calibration, calibrate, type Example, verdictOf } from "../../evaluation/calibration.js";
import { macroF1 } from "../../evaluation/scores.js";
import { searchThresholds } from "../../evaluation/thresholds.js";
import { rowOf, takeRows } from "../../tensor/tensor.js";
import { claimGraphs } from "./claim-graph.js";
import { relationsOf } from "./projection.js";
import type { Graphs, State } from "./state.js";

/** The views that score a claim. A frozen one does not score a claim it was not trained on, unless it is alone. */
export function activeViews({ views }: Graphs, trained: boolean): number[] {
  const tuned = [...views.keys()].filter((at) => views[at].kind !== "frozen");
  return trained || tuned.length === 0 ? [...views.keys()] : tuned;
}

/** Every view's scores for the labelled posts that no head was fitted on. */
async function devExamples(engine: Engine, state: Graphs): Promise<Example[]> {
  const { posts, views, stances } = state;
  const dev = [...posts.keys()].filter(
    (at) => ["dev", "learned"].includes(posts[at].role) && stances.includes(posts[at].truth),
  );
  const graphsOf = views.map((view) => claimGraphs(engine, state, view));
  const examples: Example[] = [];
  for (const [claim, places] of groupBy(dev, (at) => posts[at].claim)) {
    const byView: number[][][] = [];
    for (const [at, view] of views.entries()) {
      const graph = graphsOf[at](claim, relationsOf(rowOf(view.claims, claim)));
      byView.push(await graph.scores(takeRows(view.posts, places).data));
    }
    for (const [at, place] of places.entries()) {
      examples.push({ claim, truth: posts[place].truth, scores: byView.map((scores) => scores[at]) });
    }
  }
  return examples;
}

export interface Calibrated {
  state: State;
  devLoss: number;
  /** Absent without dev posts. */
  devMacroF1?: number;
}

/** Fits the views' weights and the thresholds on dev. */
export async function calibrated(engine: Engine, state: Graphs): Promise<Calibrated> {
  const examples = await devExamples(engine, state);
  const ofTrained = examples.filter(({ claim }) => claim < state.trainedClaims);
  const inActiveViews = (isTrained: boolean, chosen: Example[]): Example[] => {
    const views = activeViews(state, isTrained);
    return chosen.map((example) => ({ ...example, scores: views.map((view) => example.scores[view]) }));
  };
  const fitFor = (isTrained: boolean, chosen: Example[]): Calibration =>
    state.views[0].kind === "paper"
      ? searchThresholds(inActiveViews(isTrained, chosen), state.stances)
      : calibrate(inActiveViews(isTrained, chosen), activeViews(state, isTrained).length, state.stances);
  const trained = fitFor(true, ofTrained);
  const other = fitFor(false, examples);

  const ofOthers = examples.filter(({ claim }) => claim >= state.trainedClaims);
  const judged = (calibration: Calibration, active: Example[]) =>
    active.map((example) => {
      const { truth } = example;
      const { probabilities, predicted } = verdictOf(calibration, example);
      return { truth, predicted, loss: -Math.log(probabilities[truth]) };
    });
  const outcomes = [
    ...judged(trained, inActiveViews(true, ofTrained)),
    ...judged(other, inActiveViews(false, ofOthers)),
  ];
  return {
    state: { ...state, calibrations: { trained, other } },
    devLoss: mean(outcomes.map(({ loss }) => loss)),
    devMacroF1: outcomes.length > 0 ? macroF1(outcomes) : undefined,
  };
}
