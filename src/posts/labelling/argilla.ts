import { dig, isRecord, records } from "../exports/platform.js";
import { labelsIn } from "../labels.js";
import { isBlank } from "../layout.js";
import { without } from "../rows.js";
import type { Row } from "../types.js";
import { type Answer, type Item, metadataOf, type Tool } from "./tool.js";

export const QUESTION_COLUMN = /^(.+?)(?:\.responses|[.-]suggestion)(?:$|[.-])/;
const OWN_FIELDS = /^(id|external_id|_server_id|status|metadata|vectors|inserted_at|updated_at)$/;
const CLASSIFICATION_FIELDS =
  /^(inputs|(prediction|annotation)(_agent)?|multi_label|explanation|event_timestamp|metrics)$/;

interface Response {
  question: string;
  value?: unknown;
  user_id?: unknown;
  status?: unknown;
}

/** Each person's submitted responses together. Suggestions are a model's, and no labels. */
function item(record: Row, fields: Row, responses: readonly Response[]): Item {
  const answers: Answer[] = [];
  for (const { question, value, user_id: annotator, status } of responses) {
    if (isBlank(value) || /^(discarded|draft)$/i.test(String(status))) continue;
    const answer = answers.find((one) => one.annotator === annotator && !Object.hasOwn(one.values, question));
    if (answer) answer.values = { ...answer.values, [question]: value };
    else answers.push({ annotator, values: { [question]: value } });
  }
  return { id: record.external_id ?? record.id, fields: { ...metadataOf(record.metadata), ...fields }, answers };
}

/** Records with their `fields` apart. Version 2 keeps responses by question, and version 1 by person. */
export const argilla: Tool = (record) => {
  const { fields, responses } = record;
  if (!isRecord(fields) || typeof responses !== "object") return undefined;
  const byQuestion = Object.entries(isRecord(responses) ? responses : {}).flatMap(([question, given]) =>
    records([given].flat()).map((response) => ({ ...response, question })),
  );
  const byPerson = records(responses).flatMap((response) =>
    Object.entries(response.values ?? {}).map(([question, given]) => ({
      ...response,
      question,
      value: dig(given, "value"),
    })),
  );
  return item(record, fields, [...byQuestion, ...byPerson]);
};

/** Version 2 has parallel lists under dotted names. Version 1 has a list of responses, or an object of lists. */
function flatResponses(row: Row, question: string): Response[] {
  const own = row[question];
  if (Array.isArray(own)) return records(own).map((response) => ({ ...response, question }));
  const lists = isRecord(own)
    ? [own.value, own.user_id, own.status]
    : ["", ".users", ".status"].map((suffix) => row[`${question}.responses${suffix}`]);
  const [values, users, statuses] = lists.map(labelsIn);
  return values.map((value, at) => ({ question, value, user_id: users[at], status: statuses[at] }));
}

/** Records as a Hugging Face data set or a table has them. */
export const flatArgilla: Tool = (row) => {
  let questions: Set<string> | undefined;
  for (const name in row) {
    if (!name.endsWith(".responses") && !(name.endsWith("-suggestion") && "external_id" in row)) continue;
    questions = (questions ?? new Set()).add(name.replace(QUESTION_COLUMN, "$1"));
  }
  if (!questions) return undefined;
  const asked = [...questions];
  const fields = without(
    row,
    (name) =>
      OWN_FIELDS.test(name) || QUESTION_COLUMN.test(name) || (asked.includes(name) && typeof row[name] === "object"),
  );
  return item(
    row,
    fields,
    asked.flatMap((question) => flatResponses(row, question)),
  );
};

/** Version 1's text classification. */
export const argillaClassification: Tool = (record) => {
  if (!("annotation_agent" in record && "annotation" in record)) return undefined;
  const rest = without(
    record,
    (name) => OWN_FIELDS.test(name) || CLASSIFICATION_FIELDS.test(name) || isBlank(record[name]),
  );
  const { annotation: value, annotation_agent: user_id, status } = record;
  const fields = { ...rest, ...metadataOf(record.inputs) };
  return item(record, fields, [{ question: "label", value, user_id, status }]);
};
