import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import { afterAll, expect, test, vi } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { convertWeights } from "../../src/encoder/hub/convert.js";
import { locateEncoder } from "../../src/encoder/hub/locate.js";
import { readPytorch } from "../../src/encoder/hub/pytorch.js";
import { loadTokenizer } from "../../src/encoder/tokenizers/index.js";
import { openSafetensors, readSafetensors } from "../../src/tensor/safetensors.js";
import { scratchPaths, tinyModel } from "./support.js";

const path = scratchPaths();
const fixture = (name: string) => join(tinyModel("older"), name);
const readJson = (file: string) => JSON.parse(readFileSync(file, "utf8"));
const expected = readJson(fixture("expected.json"));
vi.stubEnv("STANCEGRAPH_CACHE", path("cache"));
afterAll(() => vi.unstubAllEnvs());

function read(bytes: Uint8Array) {
  writeFileSync(path("weights.bin"), bytes);
  return readPytorch(path("weights.bin"));
}

/** The numbers that an encoder gets from a file once it is converted. */
async function readConverted(bytes: Uint8Array) {
  writeFileSync(path("pytorch_model.bin"), bytes);
  await convertWeights(path(), path());
  return (await readSafetensors(path("model.safetensors"))).weights;
}

/** The zip fixture with another pickle, given as Latin-1. */
function withIndex(change: (index: string) => string): Uint8Array {
  const files = unzipSync(readFileSync(fixture("zip.bin")));
  const index = change(Buffer.from(files["zip/data.pkl"]).toString("latin1"));
  return zipSync({ ...files, "zip/data.pkl": Buffer.from(index, "latin1") });
}

let folders = 0;
/** A folder as models were saved in 2019. */
function olderModel(vocabulary: string, files: Record<string, unknown> = {}): string {
  const folder = path(`model-${++folders}`);
  cpSync(fixture(vocabulary), folder, { recursive: true });
  cpSync(join(tinyModel("bert"), "pytorch_model.bin"), join(folder, "pytorch_model.bin"));
  const config = {
    ...readJson(join(tinyModel("bert"), "config.json")),
    model_type: undefined,
    architectures: undefined,
  };
  for (const [name, content] of Object.entries({ "config.json": config, ...files }))
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return folder;
}

async function idsFrom(folder: string): Promise<number[][]> {
  const tokenize = await loadTokenizer(await locateEncoder(folder), 512);
  return expected.texts.map((text: string) => tokenize({ text, pair: expected.texts[0] }).ids);
}

test.each(["zip", "legacy", "protocol-4"])("%s: every type and view has PyTorch's numbers", async (layout) => {
  const weights = Object.entries(await readConverted(readFileSync(fixture(`${layout}.bin`))));
  expect(Object.fromEntries(weights.map(([name, { dims, data }]) => [name, { dims, data: [...data] }]))).toEqual(
    expected.weights,
  );
});

test("converted weights keep their precision", async () => {
  await readConverted(readFileSync(fixture("zip.bin")));
  const { tensors, close } = openSafetensors(path("model.safetensors"));
  close();
  expect(new Set(Object.values(tensors).map(({ dtype }) => dtype))).toEqual(new Set(["F64", "F32", "F16", "BF16"]));
});

test("Python 2's ordered dictionary, with its byte strings, is read", async () => {
  const tensor =
    "ctorch._utils\n_rebuild_tensor\n((U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x18NtQK\x01K\x02\x85K\x01\x85tR";
  const { w } = await readConverted(withIndex(() => `\x80\x02ccollections\nOrderedDict\n]](U\x01w${tensor}ea\x85R.`));
  expect([...w.data]).toEqual(expected.weights.plain.data.slice(1, 3));
});

const SHAPE = "K\x04K\x06\x86";
const HOSTILE: [string, (index: string) => string, RegExp][] = [
  [
    "calls a function",
    () => "\x80\x02cbuiltins\nprint\nX\x02\0\0\0hi\x85R.",
    /"builtins.print".*Nothing in it was run/,
  ],
  ["calls what is no function", () => "\x80\x02ctorch\nFloatStorage\n)R.", /damaged/],
  ["would step backwards", () => "\x80\x02B\xfb\xff\xff\xff.", /damaged/],
  ["holds no weights", () => "\x80\x02}X\x09\0\0\0__proto__}s.", /no dictionary of weights/],
  ["reaches past its numbers", (index) => index.replace(SHAPE, "K\x05K\x06\x86"), /past the end/],
  ["has a negative size", (index) => index.replace(SHAPE, "J\xff\xff\xff\xffK\x06\x86"), /damaged/],
  ["asks for gigabytes", (index) => index.replace(SHAPE, "M\xff\xffM\xff\xff\x86"), /far more/],
];

test.each(HOSTILE)("a pickle that %s is refused", async (_, change, message) => {
  await expect(read(withIndex(change))).rejects.toThrow(message);
});

test("a zip that swells, and a Git LFS pointer, are refused", async () => {
  await expect(read(zipSync({ "a/data.pkl": new Uint8Array(1e6) }))).rejects.toThrow(/far more/);
  await expect(read(Buffer.from("version https://git-lfs.github.com/spec/v1\n"))).rejects.toThrow(/not a file of/);
});

test.each(["zip", "legacy"])(
  "%s: a cut file is refused, and a changed byte never gives another error",
  async (layout) => {
    const bytes = readFileSync(fixture(`${layout}.bin`));
    const damage = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(255), async (at, byte) => {
      await expect(read(bytes.subarray(0, at))).rejects.toThrow(InputError);
      await read(bytes.with(at, byte)).catch((error) => expect(error).toBeInstanceOf(InputError));
    });
    await fc.assert(damage, { seed: 1 });
  },
);

test.each(["uncased", "cased", "bytes"])("a bare %s vocabulary gives Python's tokens", async (kind) => {
  expect(await idsFrom(olderModel(kind))).toEqual(expected.ids[kind]);
});

test("the tokenizer's own settings and added tokens hold, and its lines may end as on Windows", async () => {
  const [[, added, word]] = await idsFrom(
    olderModel("cased", {
      "tokenizer_config.json": { do_lower_case: true },
      "added_tokens.json": { bike: 250 },
      "vocab.txt": "[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\nLanes\r\nlanes \r\n\r\n",
    }),
  );
  expect([added, word]).toEqual([250, 5]);
});

test("a user's folder is converted into the cache, once, and again when it changes", async () => {
  const folder = olderModel("uncased");
  const before = readdirSync(folder);
  const converted = await locateEncoder(folder);
  const weightsIn = async (model: string) => (await readSafetensors(join(model, "model.safetensors"))).weights;
  expect(converted.startsWith(path("cache"))).toBe(true);
  expect(readJson(join(converted, "config.json")).model_type).toBe("bert");
  expect(await weightsIn(converted)).toEqual(await weightsIn(tinyModel("bert")));
  expect(await locateEncoder(folder)).toBe(converted);
  expect(readdirSync(folder)).toEqual(before);

  cpSync(fixture("legacy.bin"), join(folder, "pytorch_model.bin"));
  expect(await weightsIn(await locateEncoder(folder))).toHaveProperty("plain");
  rmSync(folder, { recursive: true });
  mkdirSync(folder);
  await expect(locateEncoder(folder)).rejects.toThrow(/not an encoder/);
});

test.each([
  ["uncased", { "tokenizer_config.json": { tokenizer_class: "BertJapaneseTokenizer" } }, /BertJapaneseTokenizer/],
  ["uncased", { "config.json": { model_type: "roberta" } }, /not an encoder/],
  ["uncased", { "config.json": { model_type: "bert", vocab_size: 10 } }, /no place for/],
  ["uncased", { "vocab.txt": "" }, /vocab.txt lacks the token/],
  ["bytes", { "merges.txt": "no such\n" }, /merges.txt has "no such"/],
])("a vocabulary that would give wrong tokens is refused: %s with %j", async (kind, files, message) => {
  await expect(locateEncoder(olderModel(kind, files))).rejects.toThrow(message);
});
