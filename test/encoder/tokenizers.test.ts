import { readFile } from "node:fs/promises";
import { Tokenizer } from "@huggingface/tokenizers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { locateEncoder } from "../../src/encoder/hub/locate.js";
import { DEFAULT_ENCODER } from "../../src/encoder/index.js";
import { loadTokenizer } from "../../src/encoder/tokenizers/index.js";
import { NLI_ENCODER } from "../../src/systems/nli/labels.js";
import { tinyModel } from "./support.js";

const PIECES = [
  ...["bike", "Lanes", "the", "don't", "'s", "UNBELIEVABLE", "!!!", "...", "2020", "#NoLanes", "https://t.co/x1"],
  ...[" ", " ", " ", "  ", "\n", "\t", "\u00a0", "\u200d", "\0", "▁", "é", "e\u0301", "自行车", "🚲", "𝐛", "\ud83d"],
  ...["[SEP]", "[UNK]", "[MASK]", "</s>", "<unk>"],
];
const texts = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 14 }).map((parts) => parts.join(""));

test.each([DEFAULT_ENCODER, NLI_ENCODER, "roberta", "xlm-roberta"])(
  "our shortcuts give %s's tokens as the library alone does",
  async (name) => {
    const folder = await locateEncoder(name.includes("/") ? name : tinyModel(name));
    const read = async (file) => JSON.parse(await readFile(`${folder}/${file}`, "utf8"));
    const library = new Tokenizer(await read("tokenizer.json"), await read("tokenizer_config.json"));
    const tokenize = await loadTokenizer(folder, 4096);
    const property = fc.property(texts, fc.option(texts, { nil: undefined }), (text, pair) => {
      const { ids, token_type_ids: types } = library.encode(text, { text_pair: pair, return_token_type_ids: true });
      expect(tokenize({ text, pair })).toEqual({ ids, types });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  },
);
