import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { indexOfLargest } from "../../src/base/lists.js";
import { openEncoder } from "../../src/encoder/index.js";
import { openEmotions } from "../../src/systems/emotion.js";
import { scratchPaths, tinyModel } from "../encoder/support.js";

const path = scratchPaths();
const runtime = { device: "cpu", threads: 1 } as const;

function withLabels(name: string, id2label?: object): string {
  cpSync(tinyModel("roberta"), path(name), { recursive: true });
  const config = JSON.parse(readFileSync(path(name, "config.json"), "utf8"));
  writeFileSync(path(name, "config.json"), JSON.stringify({ ...config, id2label }));
  return path(name);
}

test("the inference model tells plain emotions with no training", async () => {
  const posts = {
    anger: "I am furious that they shut the library!",
    disgust: "That sandwich was revolting, it made me sick.",
    fear: "I am terrified of catching it.",
    joy: "What a lovely day, I am so glad.",
    sadness: "I have been crying since my dog died.",
    surprise: "Wow, I am astonished that it snowed in June.",
    neutral: "The bus leaves at ten.",
  };
  const emotions = await openEmotions(undefined, runtime);
  expect(await emotions.read(Object.values(posts)).finally(emotions.close)).toEqual(Object.keys(posts));
});

test("a classifier gives its own label with the highest score", async () => {
  const labels = ["calm", "cross", "glad"];
  const folder = withLabels("classifier", { ...labels });
  const texts = ["the city should build more lanes", "no", "masks protect others, so wear one"];
  const [encoder, emotions] = [await openEncoder(folder, { output: "logits" }), await openEmotions(folder, runtime)];
  const logits = await encoder.encode(texts.map((text) => ({ text }))).finally(encoder.close);
  const expected = logits.map(({ vector }) => labels[indexOfLargest([...vector])]);
  expect(await emotions.read(texts).finally(emotions.close)).toEqual(expected);
});

test("an encoder that classifies nothing is refused", async () => {
  await expect(openEmotions(withLabels("plain"), runtime)).rejects.toThrow(/is not a text classifier/);
});
