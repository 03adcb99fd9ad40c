import { listed } from "../../base/wording.js";
import { candidates, plainName, ROLES } from "../columns.js";
import { labelsIn, spellsStance } from "../labels.js";
import { isBlank } from "../layout.js";
import { without } from "../rows.js";
import type { Source } from "../source.js";
import type { Row } from "../types.js";
import { argilla, argillaClassification, flatArgilla, QUESTION_COLUMN } from "./argilla.js";
import { flatLabelStudio, labelStudio } from "./label-studio.js";
import { prodigy } from "./prodigy.js";
import type { Answer, Item, Tool } from "./tool.js";

/** doccano's rows need nothing but where an older version has the text as `data`. */
const doccano: Tool = (row) => {
  if (typeof row.data !== "string" || !Array.isArray(row.label) || "text" in row) return undefined;
  const { data, label, ...fields } = row;
  return { fields: { ...fields, text: data }, answers: [{ values: { label } }] };
};

const TOOLS = [labelStudio, flatLabelStudio, prodigy, argilla, flatArgilla, argillaClassification, doccano];

const UNANSWERED = "the item was skipped, rejected or not answered, so its post is unlabelled.";
const NO_STANCE = "no answer is a known stance, so the post is unlabelled. Name the question with --stance-column.";
export const SEVERAL_ANSWERS =
  "the post has several answers, and gives a row for each. prepare --votes 1/2 merges them.";

export function namesToolColumn(name: string): boolean {
  return plainName(name) === "annotationid" || name === "annotation_agent" || QUESTION_COLUMN.test(name);
}

/** A labelling tool's item as a row for each person's answer, or as one unlabelled row. */
export function labelledRows(record: Row, source: Source): { rows: Row[]; remark?: string } | undefined {
  if (source.schema.noun !== "post") return undefined;
  let item: Item | undefined;
  for (const tool of TOOLS) item ??= tool(record);
  if (!item) return undefined;
  const { id, answers } = item;
  const ownId = id == null || candidates(Object.keys(item.fields), "id", source.schema).length > 0;
  const fields = ownId ? item.fields : { id, ...item.fields };
  const reads = !source.options.ignoreLabels;
  if (answers.length === 0) return { rows: [setAside(fields, source)], remark: reads ? UNANSWERED : undefined };

  let remark = answers.length > 1 ? SEVERAL_ANSWERS : undefined;
  const rows = answers.map((answer) => {
    const { annotator, values } = answer;
    const own = annotator == null ? fields : { ...fields, annotator };
    const labels = Object.entries(answer.mixed ? {} : values).map(([name, value]) => [name, onlyItem(value)]);
    const row = { ...own, ...Object.fromEntries(labels) };
    if (!reads || source.schema.chosen.stance !== undefined) return row;
    const question = stanceQuestion(answer, fields, source);
    if (question === undefined) {
      const labelled = (["stance", "premise"] as const).some(
        (role) => candidates(Object.keys(row), role, source.schema).length > 0,
      );
      if (!labelled) remark = NO_STANCE;
      return row;
    }
    return {
      ...setAside(
        without(row, (name) => name === question),
        source,
      ),
      stance: row[question],
    };
  });
  return { rows, remark };
}

function onlyItem(value: unknown): unknown {
  return Array.isArray(value) && value.length <= 1 ? value[0] : value;
}

/** A label that was imported into the tool is no person's answer. */
function setAside(fields: Row, { schema }: Source): Row {
  const renamed = Object.entries(fields).map(([name, value]) => {
    return [candidates([name], "stance", schema).length > 0 ? `imported_${name}` : name, value];
  });
  return Object.fromEntries(renamed);
}

/** The question that asks for the stance: by its name, by its answers, or as the only one. */
function stanceQuestion({ values, mixed }: Answer, fields: Row, source: Source): string | undefined {
  const { schema, options } = source;
  const names = Object.keys(values);
  const [named] = candidates(names, "stance", schema);
  if (named !== undefined) return names[named];
  const known = source.stanceQuestion;
  if (known !== undefined && Object.hasOwn(values, known)) return known;

  const roles = mixed ? ROLES : (["premise"] as const);
  const taken = roles.flatMap((role) => candidates(names, role, schema));
  const open = names.filter((name, at) => !taken.includes(at) && !isBlank(values[name]));
  const fitting = open.filter((name) => labelsIn(values[name]).some((label) => spellsStance(label, options.labels)));
  if (fitting.length === 1) source.stanceQuestion = fitting[0];
  const imported = candidates(Object.keys(fields), "stance", schema).length > 0;
  const possible = fitting.length > 0 || mixed || imported || known !== undefined ? fitting : open;
  if (possible.length > 1) {
    throw source.error(
      `${listed(possible)} could each hold the stance. Choose with --stance-column, or give --ignore-labels.`,
    );
  }
  return possible[0];
}
