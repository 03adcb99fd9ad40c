// What a model can be asked. Each task's headline score is the mean F1 of its first two labels.
import { type Post, STANCES } from "../posts/types.js";

export const LABELS = { stance: STANCES, premise: ["premise", "noPremise"] } as const;

export type Task = keyof typeof LABELS;
export type Label<T extends Task = Task> = (typeof LABELS)[T][number];
export const TASKS = Object.keys(LABELS) as Task[];

/** Absent where the post is unlabelled for the task. */
export function labelOf({ stance, premise }: Pick<Post, Task>, task: Task): Label | undefined {
  if (task === "stance") return stance;
  return premise === undefined ? undefined : premise ? "premise" : "noPremise";
}

export function placeOf(label: Label, task: Task): number {
  return (LABELS[task] as readonly Label[]).indexOf(label);
}
