import { records } from "../exports/platform.js";
import { without } from "../rows.js";
import type { Row } from "../types.js";
import { metadataOf, type Tool } from "./tool.js";

const OWN_FIELDS = /^(_.*|accept|answer|options|meta|config|tokens|spans|versions|sessions)$/;

/** An option's id, unless that is a number, which says nothing. */
function optionName(id: unknown, options: readonly Row[]): unknown {
  return Number.isNaN(Number(id)) ? id : (options.find((option) => option.id === id)?.text ?? id);
}

/** What `db-out` writes. A rejected label says what the stance is not, which leaves two others. */
export const prodigy: Tool = (task) => {
  const { answer } = task;
  if (answer !== "accept" && answer !== "reject" && answer !== "ignore") return undefined;
  if (!["_task_hash", "_input_hash", "_view_id", "accept", "label"].some((name) => name in task)) return undefined;
  const fields = { ...metadataOf(task.meta), ...without(task, (name) => OWN_FIELDS.test(name)) };
  const annotator = task._annotator_id ?? task._session_id;
  if (task.accept === undefined && task.label === undefined) {
    // Accept or reject was the answer to a question that only the user knows.
    return { fields: { ...fields, answer: answer === "ignore" ? null : answer }, answers: [{ annotator, values: {} }] };
  }
  const chosen = [task.accept].flat().map((id) => optionName(id, records(task.options)));
  const values = task.accept === undefined ? { label: task.label } : { accept: chosen };
  return { fields, answers: answer === "accept" ? [{ annotator, values }] : [] };
};
