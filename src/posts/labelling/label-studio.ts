import { plainName } from "../columns.js";
import { dig, isRecord, records } from "../exports/platform.js";
import { isBlank } from "../layout.js";
import { without } from "../rows.js";
import type { Row } from "../types.js";
import type { Answer, Tool } from "./tool.js";

/** These are about the annotation, so `created_at` is not the post's date. */
const OWN_COLUMNS = ["id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"];

/** A table's header, with Label Studio's own names as it wrote them, whatever was since done to their case. */
export function restoredNames(names: readonly string[]): readonly string[] {
  const restored = names.map((name) => OWN_COLUMNS.find((own) => plainName(own) === plainName(name)) ?? name);
  return restored.includes("annotation_id") && restored.includes("lead_time") ? restored : names;
}

function counts(annotation: Row): boolean {
  const rejected = annotation.last_action === "rejected" || records(annotation.reviews).at(-1)?.accepted === false;
  return !(annotation.was_cancelled || annotation.skipped || rejected);
}

function answerOf({ result, completed_by: person }: Row): Answer {
  const choices = records([result].flat()).flatMap(({ from_name: question, value }) => {
    const chosen = dig(value, "choices") ?? dig(value, "rating");
    return chosen === undefined ? [] : [[question, chosen]];
  });
  return { annotator: isRecord(person) ? (person.email ?? person.id) : person, values: Object.fromEntries(choices) };
}

/** The JSON export. A model's `predictions` and a person's `drafts` are no labels. */
export const labelStudio: Tool = (task) => {
  const annotations = task.annotations ?? task.completions;
  if (!isRecord(task.data) || typeof annotations !== "object") return undefined;
  return { id: task.id, fields: task.data, answers: records([annotations].flat()).filter(counts).map(answerOf) };
};

/** JSON-MIN, CSV and TSV, which have a row for each annotation. */
export const flatLabelStudio: Tool = (row) => {
  if (!("annotation_id" in row && "lead_time" in row)) return undefined;
  const fields = without(row, (name) => OWN_COLUMNS.includes(name));
  const answers = isBlank(row.annotation_id) ? [] : [{ annotator: row.annotator, values: fields, mixed: true }];
  return { id: row.id, fields, answers };
};
