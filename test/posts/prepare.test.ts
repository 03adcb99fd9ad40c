import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { type PrepareOptions, prepare, readPosts } from "../../src/posts/index.js";
import { file, jsonLines, path, run } from "./support.js";

async function prepared(rows: object[], options: PrepareOptions) {
  const out = path("prepared.jsonl");
  const report = await prepare(file("posts.jsonl", jsonLines(...rows)), { ...options, out });
  return { report, posts: await readPosts(out) };
}

test.each<[PrepareOptions, string, string]>([
  [{ removeUrls: true }, "See https://t.co/a?b=1#c, or www.example.org now", "See , or now"],
  [{ removeMentions: true }, "@ann @bo.bsky.social @cy@example.org ask me@example.org", "ask me@example.org"],
  [{ removeHashtags: true }, "#Masks are #1 #マスク #COVID19 at https://a.org/b#c", "are #1 at https://a.org/b#c"],
  [
    { emojiToWords: true },
    "Yes😷👍🏽 ❤ 🇫🇷 👩‍⚕️ 3 ©",
    "Yes face with medical mask thumbs up red heart flag France woman health worker 3 ©",
  ],
  [{}, " As  it @was #here ", " As  it @was #here "],
])("%o cleans %s", async (options, text, expected) => {
  expect((await prepared([{ text }], options)).posts[0].text).toBe(expected);
});

test("short posts and duplicates are judged after cleaning, and each step counts what it drops", async () => {
  const rows = ["@ann Masks work", "@bo masks work", "@someone 😷😷😷"].map((text) => ({ text, claim: "masks" }));
  const options = { removeMentions: true, minLength: 4, dropDuplicates: true };
  const { posts, report } = await prepared([...rows, { ...rows[0], claim: "jabs" }], options);
  expect(posts.map((post) => post.id)).toEqual(["1", "4"]);
  expect(report).toMatchObject({
    read: 4,
    written: 2,
    steps: [{ changed: 4, dropped: 0 }, { dropped: 1 }, { dropped: 1 }],
  });
});

test("hashtags label only unlabelled posts that they agree on, before they are removed", async () => {
  const weakLabels = file(
    "tags.csv",
    "hashtag,stance,claim\n#WearAMask,favor,\nNoMasks,against,\n#NoJab,against,jabs\n",
  );
  const rows = [
    { text: "a #wearamask" },
    { text: "b #WearAMask #NoMasks" },
    { text: "c #NoMasks", stance: "none" },
    { text: "d #NoJab" },
    { text: "e #NoJab", claim: "masks" },
  ];
  const { posts } = await prepared(rows, { weakLabels, removeHashtags: true });
  expect(posts.map(({ text, stance, claim, columns }) => [text, stance, claim, columns?.labelled_by])).toEqual([
    ["a", "accept", undefined, "hashtags"],
    ["b", undefined, undefined, undefined],
    ["c", "none", undefined, undefined],
    ["d", "reject", "jabs", "hashtags"],
    ["e", undefined, "masks", undefined],
  ]);
});

test("a sample is balanced, seeded, and no larger than its rarest stance allows", async () => {
  const rows = Array.from({ length: 200 }, (_, at) => ({ text: `Post ${at}`, stance: at % 10 ? "accept" : "reject" }));
  const draw = async (options: PrepareOptions) => (await prepared(rows, options)).posts;
  const sample = await draw({ sample: 10 });
  expect(sample.map((post) => post.stance).sort()).toEqual([...Array(5).fill("accept"), ...Array(5).fill("reject")]);
  expect(await draw({ sample: 10 })).toEqual(sample);
  expect(await draw({ sample: 10, seed: 1 })).not.toEqual(sample);
  const warnings: string[] = [];
  expect(await draw({ sample: 100, onWarning: (message) => warnings.push(message) })).toHaveLength(40);
  expect(warnings.join()).toContain('"reject" has only 20 posts');
});

describe("votes", () => {
  const NAMES: Record<string, string> = { a: "accept", r: "reject" };
  const votes = (text: string, stances: string, premises = "11111") =>
    [...stances].map((vote, at) => ({ id: text, text, stance: NAMES[vote], premise: premises[at], annotator: at }));

  test("in rows need the floor for stance and for premise", async () => {
    const rows = [
      votes("kept", "raaaa"),
      votes("split", "aaarr"),
      votes("few", "aaa"),
      votes("premise", "aaaaa", "11100"),
    ];
    expect((await prepared(rows.flat(), { votes: "4/5" })).posts).toEqual([
      { id: "kept", text: "kept", stance: "accept", premise: true, columns: { votes_for: 4, votes_cast: 5 } },
    ]);
  });

  test("in columns count too, and a tie never wins", async () => {
    const rows = [
      { text: "One", a: "FAVOR", b: "", c: "favor" },
      { text: "Two", a: "FAVOR", b: "AGAINST", c: "" },
    ];
    const { posts } = await prepared(rows, { votes: "1/2", voteColumns: ["a", "b", "c"] });
    expect(posts).toMatchObject([{ text: "One", stance: "accept" }]);
    await expect(prepared(rows, { votes: "5/4" })).rejects.toThrow(/as in 4\/5/);
  });
});

describe("the command", () => {
  test("reads standard input, writes rows to standard output, and reports on standard error", () => {
    const input = gzipSync("text;label\nOne;1\nOne;1\n");
    const { status, rows, stderr } = run(["prepare", "-", "--labels", "1=accept", "--drop-duplicates"], input);
    expect({ status, rows }).toEqual({ status: 0, rows: [{ id: "1", text: "One", stance: "accept" }] });
    expect(stderr).toMatch(/drop duplicates +0 +1 +1/);
  });

  test("answers a mistake with a sentence and exit code 2", () => {
    const { status, stderr } = run(["prepare", "-"], "text,label\nOne,1\n");
    expect(status).toBe(2);
    expect(stderr).toMatch(/^error: standard input, line 2: [^\n]*--labels[^\n]*\n$/);
  });
});
