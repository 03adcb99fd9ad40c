import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { type Post, streamPosts, toRow, writeRows } from "../../src/posts/index.js";
import { file, path, read } from "./support.js";

type Encode = (posts: Post[]) => Promise<Uint8Array>;

/** A longer search for crashes and hangs: FUZZ_RUNS=2000 npx vitest run test/posts/contract. */
const settings = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 25) };
const FIELDS = ["id", "claim", "text", "stance"] as const;

const ours =
  (extension: string): Encode =>
  async (posts) => {
    await writeRows(path(`written.${extension}`), [posts.map((post) => toRow(post))]);
    return readFileSync(path(`written.${extension}`));
  };

/** As another program would write it: every cell in quotes. */
const quotedTable =
  (delimiter: string, newline: string, encoding: string): Encode =>
  async (posts) => {
    const rows = [
      FIELDS.map((name) => name.toUpperCase()),
      ...posts.map((post) => FIELDS.map((name) => post[name] ?? "")),
    ];
    const lines = rows.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(delimiter));
    return iconv.encode(lines.join(newline), encoding, { addBOM: encoding !== "utf-8" });
  };

const parquet: Encode = async (posts) => {
  const columnData = FIELDS.map((name) => ({
    name,
    data: posts.map((post) => post[name] ?? null),
    type: "STRING" as const,
  }));
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 700 }));
};

const FORMATS: Record<string, Encode> = {
  "ours.csv": ours("csv"),
  "ours.tsv": ours("tsv"),
  "ours.jsonl": ours("jsonl"),
  "ours.json": ours("json"),
  "ours.xlsx": ours("xlsx"),
  "posts.parquet": parquet,
  "semicolons.csv": quotedTable(";", "\r\n", "utf-8"),
  "old-mac.csv": quotedTable("|", "\r", "utf-8"),
  "utf-16.txt": quotedTable(",", "\r\n", "utf-16le"),
  "indented.json": async (posts) => Buffer.from(JSON.stringify(posts, null, 2)),
  "wrapped.json": async (posts) => Buffer.from(JSON.stringify({ posts }, null, 2)),
  "packed.csv.gz": async (posts) => gzipSync(await ours("csv")(posts)),
  "packed.parquet.gz": async (posts) => gzipSync(await parquet(posts)),
};

const awkward = fc.constantFrom(
  ...`"',;|\t\n\r=+-@\\[]{}&<>\u0001\uFFFD `,
  "\r\n",
  "_x0041_",
  "é",
  "😷",
  "口罩",
  "1e5",
);
const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 3 })), maxLength: 12 });
const post = fc.record(
  {
    id: fc.bigInt({ min: 1n, max: 2n ** 64n }).map(String),
    text,
    claim: text.map((words) => `c${words}c`),
    stance: fc.constantFrom("accept", "reject", "none"),
  },
  { requiredKeys: ["id", "text"], noNullPrototype: true },
);

const MANY: Post[] = Array.from({ length: 3000 }, (_, at) => ({
  id: String(1300000000000000001n + BigInt(at)),
  claim: "masks work",
  text: `"Post" ${at}, with a\nsecond line \\ 😷 口罩 ${"é".repeat(at % 90)}`,
  stance: "reject",
}));

describe.each(Object.entries(FORMATS))("%s", (name, encode) => {
  // Each reading of Parquet starts a thread.
  const runs = name.includes("parquet") ? { ...settings, numRuns: Math.ceil(settings.numRuns / 5) } : settings;

  test("gives back any posts exactly", () =>
    fc.assert(
      fc.asyncProperty(fc.array(post, { minLength: 1, maxLength: 8 }), async (posts) => {
        expect((await read(name, await encode(posts))).posts).toEqual(posts);
      }),
      runs,
    ));

  test("gives a file of many blocks in order, with no warning, whatever it is called", async () => {
    const batches: Post[][] = [];
    const warnings: string[] = [];
    const onWarning = (message: string) => warnings.push(message);
    for await (const batch of streamPosts(file("nameless", await encode(MANY)), { onWarning })) batches.push(batch);
    expect(batches.flat()).toEqual(MANY);
    expect(warnings).toEqual([]);
    if (name !== "wrapped.json") expect(batches.length).toBeGreaterThan(1);
  });

  test("answers damage with posts or an InputError", async () => {
    const whole = await encode(MANY.slice(0, 6));
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('"\n\r\t,[]{}\\')));
    const edits = fc.array(fc.tuple(fc.nat(whole.length - 1), byte), { maxLength: 6 });
    const end = fc.option(fc.nat(whole.length), { nil: undefined, freq: 2 });
    await fc.assert(
      fc.asyncProperty(edits, end, fc.boolean(), async (changes, length, skipBroken) => {
        const bytes = Uint8Array.from(whole);
        for (const [at, value] of changes) bytes[at] = value;
        const outcome = await read(name, bytes.subarray(0, length), { skipBroken }).catch((error) => error);
        if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InputError);
        else expect(outcome.texts.map((value: unknown) => typeof value)).toEqual(outcome.texts.map(() => "string"));
      }),
      runs,
    );
  });
});

test("a tab-separated table without quoting keeps every row, whatever quotes its posts hold", () => {
  const bare = fc.string({ unit: fc.constantFrom('"', "a", " ", ","), maxLength: 6 });
  return fc.assert(
    fc.asyncProperty(fc.array(bare, { minLength: 1, maxLength: 10 }), async (posts) => {
      const all = ['a "bare" quote', ...posts];
      const lines = all.map((words, at) => `${at}\t${words}\tNONE\r\n`);
      expect((await read("bare.tsv", `ID\tTweet\tStance\r\n${lines.join("")}`)).texts).toEqual(all);
    }),
    { ...settings, numRuns: 8 * settings.numRuns },
  );
});
