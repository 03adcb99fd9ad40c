// What a model can be asked. Each task's headline score is the mean F1 of its first two labels.
import { type Post, type PredictedPost, STANCES } from "../posts/types.js";

export const LABELS = { stance: STANCES, premise: ["premise", "noPremise"] } as const;
/** Not `probabilities`, so that a row can hold a stance model's verdict and a premise model's. */
export const PREMISE_PROBABILITY = "premise_probability";

export type Task = keyof typeof LABELS;
export type Label<T extends Task = Task> = (typeof LABELS)[T][number];
export const TASKS = Object.keys(LABELS) as Task[];

export function taskOf(label: Label): Task {
  return LABELS.premise.some((known) => known === label) ? "premise" : "stance";
}

/** Among its task's labels. */
export function placeOf(label: Label): number {
  return (LABELS[taskOf(label)] as readonly Label[]).indexOf(label);
}

/** Absent where the post is unlabelled for the task. */
export function labelOf({ stance, premise }: Pick<Post, Task>, task: Task): Label | undefined {
  if (task === "stance") return stance;
  return premise === undefined ? undefined : premise ? "premise" : "noPremise";
}

/** The place of the label of a post that has one label. */
export function truthOf(post: Pick<Post, Task>): number {
  return placeOf((post.stance ?? labelOf(post, "premise")) as Label);
}

/** The probability that a row gives a label, if it gives one. */
export function probabilityOf(
  row: PredictedPost & { [PREMISE_PROBABILITY]?: number },
  label: Label,
): number | undefined {
  if (taskOf(label) === "stance") return row.probabilities?.[label];
  // A file's row has it among the other columns, perhaps with a decimal comma.
  const premise = Number.parseFloat(
    String(row[PREMISE_PROBABILITY] ?? row.columns?.[PREMISE_PROBABILITY]).replace(",", "."),
  );
  if (!(premise >= 0 && premise <= 1)) return undefined;
  return label === "premise" ? premise : 1 - premise;
}
