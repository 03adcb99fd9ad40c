import { describe, expect, test } from "vitest";
import { prepare, readPosts } from "../../src/posts/index.js";
import { file, jsonLines, path, read } from "./support.js";

/** Three posts, and what each person answered. The last post was skipped, with "favor" suggested. */
const ITEMS = [
  { id: "1", text: "Lanes keep us safe", labels: ["favor"] },
  { id: "2", text: "Lanes waste money", labels: ["against", "favor", "against"] },
  { id: "3", text: "The market opens at nine", labels: [] },
];
type Item = (typeof ITEMS)[number];
const claim = "bike lanes";
const each = (shape: (item: Item) => object | object[]) => ITEMS.flatMap(shape);
const indented = (rows: object[]) => JSON.stringify(rows, null, 1);
const perAnswer = (shape: (item: Item, label?: string) => object) =>
  each((item) => (item.labels.length > 0 ? item.labels.map((label) => shape(item, label)) : shape(item)));
const csv = (rows: object[]) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => cells.map((cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`).join())
    .join("\n");
const python = (items: unknown[]) => `[${items.map((item) => `'${item}'`).join(" ")}]`;

const result = (choices: Record<string, string>) =>
  Object.entries(choices).map(([name, choice]) => ({ from_name: name, type: "choices", value: { choices: [choice] } }));
const studio = each(({ id, text, labels }) => ({
  id: 70,
  data: { tweet_id: id, text, claim, label: "favor" },
  annotations: [
    ...labels.map((label, person) => ({ completed_by: person, result: result({ quality: "good", sentiment: label }) })),
    { was_cancelled: true, result: [] },
  ],
  predictions: [{ result: result({ sentiment: "favor" }) }],
  created_at: "2025-03-01T10:00:00Z",
}));
const flatStudio = perAnswer(({ id, text }, label) => ({
  annotation_id: label ? 5 : null,
  claim,
  created_at: "2025-03-01T10:00:00Z",
  id,
  lead_time: 2.5,
  sentiment: label,
  text,
}));
const task = ({ id, text }: Item) => ({ id, text, meta: { claim }, _task_hash: 1, _timestamp: 1740823200 });
const responses = (labels: string[]) => [
  ...labels.map((value, at) => ({ value, user_id: `u${at}`, status: "submitted" })),
  { value: "favor", user_id: "u9", status: "discarded" },
];
const flatArgilla = (list: (items: unknown[]) => unknown) =>
  each(({ id, text, labels }) => ({
    id,
    text,
    claim,
    "view.responses": list(responses(labels).map(({ value }) => value)),
    "view.responses.status": list(responses(labels).map(({ status }) => status)),
    "view.suggestion": "favor",
  }));

// biome-ignore format: a table
const EXPORTS: Record<string, string> = {
  "label-studio.json": indented(studio),
  "label-studio-min.json": indented(flatStudio),
  "label-studio.csv": csv(flatStudio),
  "label-studio-retitled.csv": csv(flatStudio).replace(/.*/, (header) => header.toUpperCase().replaceAll("_", " ")),
  "doccano.jsonl": jsonLines(...each(({ id, text, labels }) => ({ id, text, claim, label: labels, Comments: [] }))),
  "older-doccano.jsonl": jsonLines(...each(({ id, text, labels }) => ({ id, data: text, claim, label: labels }))),
  "doccano.csv": csv(each(({ id, text, labels }) => ({ id, text, claim, label: labels.join("#") }))),
  "prodigy-binary.jsonl": jsonLines(...perAnswer((item, label) => ({ ...task(item), label: label ?? "favor", answer: label ? "accept" : "reject" }))),
  "prodigy-choice.jsonl": jsonLines(...perAnswer((item, label) => ({
    ...task(item), options: [{ id: 0, text: "favor" }, { id: 1, text: "against" }], accept: [label === "against" ? 1 : 0], answer: label ? "accept" : "ignore",
  }))),
  "argilla-2.json": JSON.stringify(each(({ id, text, labels }) => ({
    id, fields: { text }, metadata: { claim }, responses: { view: responses(labels) }, suggestions: { view: { value: "favor" } },
  }))),
  "argilla-2-flat.jsonl": jsonLines(...flatArgilla((items) => items)),
  "argilla-2.csv": csv(flatArgilla(python)),
  "argilla-1.jsonl": jsonLines(...each(({ id, text, labels }) => ({
    external_id: id, fields: { text, claim }, responses: responses(labels).map(({ value, ...rest }) => ({ ...rest, values: { view: { value } } })),
  }))),
  "argilla-1-flat.jsonl": jsonLines(...each(({ id, text, labels }) => ({
    external_id: id, text, metadata: JSON.stringify({ claim }), label: responses(labels), "label-suggestion": "favor",
  }))),
  "argilla-1-classification.jsonl": jsonLines(...perAnswer(({ id, text }, label) => ({
    id, text: null, inputs: { text, claim }, annotation: label ?? "favor", annotation_agent: "ann", status: label ? "Validated" : "Discarded",
  }))),
};

describe.each(Object.entries(EXPORTS))("%s", (name, content) => {
  const brief = (posts) => posts.map((post) => [post.id, post.text, post.claim, post.stance, post.date]);
  const expected = perAnswer(({ id, text }, label) => ({
    id,
    text,
    claim,
    stance: label && { favor: "accept", against: "reject" }[label],
  }));

  test("gives a row for each answer, and so does our copy of it", async () => {
    const out = path("copy.csv");
    await prepare(file(name, content), { out });
    expect(brief((await read(name, content)).posts)).toEqual(brief(expected));
    expect(brief(await readPosts(out))).toEqual(brief(expected));
  });

  test("has its answers merged as votes", async () => {
    const out = path("merged.jsonl");
    await prepare(file(name, content), { votes: "1/2", out });
    expect(await readPosts(out)).toMatchObject([
      { id: "1", stance: "accept" },
      { id: "2", stance: "reject", columns: { votes_for: 2, votes_cast: 3 } },
    ]);
  });
});

test("skipped items are counted", async () => {
  expect((await read("a.json", indented(studio))).warnings).toMatch(/skipped, rejected or not answered/);
});

test("two questions that could ask for the stance are for the user to choose from", async () => {
  const content = jsonLines({
    data: { text: "Words" },
    annotations: [{ result: result({ tone: "neutral", view: "pro" }) }],
  });
  await expect(read("a.jsonl", content)).rejects.toThrow(/"tone", "view" could each hold the stance.* --stance-column/);
  expect((await read("a.jsonl", content, { stanceColumn: "view" })).posts).toMatchObject([{ stance: "accept" }]);
});

test("a path into an export keeps the rest of it", async () => {
  const options = { stanceColumn: "annotations.result.1.value.choices", textColumn: "data.text" };
  const { posts } = await read("a.json", indented(studio), options);
  expect(posts.map((post) => post.stance)).toEqual(["accept", "reject", "accept", "reject", undefined]);
  expect(posts[0]).toMatchObject({ id: "1", claim, text: ITEMS[0].text });
});
