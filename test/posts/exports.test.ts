import { expect, test } from "vitest";
import { jsonLines, read } from "./support.js";

const ID = "1380242611781386245";
const DATE = "2021-03-04T05:06:07.000Z";
const X_DATE = "Thu Mar 04 05:06:07 +0000 2021";
const URI = "at://did:plc:a/app.bsky.feed.post/3k";
const CUT = "RT @ann: Masks &amp; ja…";
const FULL = "Masks &amp; jabs work";
const RETWEET = { id: ID, text: "RT @ann: Masks & jabs work", date: DATE, columns: { author: "bo" } };

const v2 = { id: ID, text: CUT, created_at: DATE, author_id: "9" };
const v2Original = { id: "5", text: "Masks…", note_tweet: { text: FULL } };
const webOriginal = { legacy: { full_text: "Masks…" }, note_tweet: { note_tweet_results: { result: { text: FULL } } } };
const skeet = { uri: URI, author: { handle: "bo" }, record: { text: "Masks work", createdAt: DATE } };
const toot = { id: "7", created_at: DATE, account: { acct: "bo" } };
const listing = (kind: string, data: object) => ({ kind: "Listing", data: { children: [{ kind, data }] } });
const onReddit = { subreddit: "health", created_utc: 1614834367 };

const EXPORTS: [string, unknown, object[]][] = [
  [
    "X v1.1",
    {
      id: 1,
      id_str: ID,
      text: CUT,
      created_at: X_DATE,
      user: { screen_name: "bo" },
      retweeted_status: { text: "…", extended_tweet: { full_text: FULL } },
    },
    [RETWEET],
  ],
  [
    "an X v2 page",
    {
      data: [{ ...v2, referenced_tweets: [{ type: "retweeted", id: "5" }] }],
      includes: { tweets: [v2Original], users: [{ id: "9", username: "bo" }] },
    },
    [RETWEET],
  ],
  [
    "twarc2 flatten, with the user's label",
    { ...v2, stance: "FAVOR", author: { username: "bo" }, referenced_tweets: [{ type: "retweeted", ...v2Original }] },
    [{ ...RETWEET, stance: "accept" }],
  ],
  [
    "Zeeschuimer",
    {
      source_platform: "twitter.com",
      data: {
        rest_id: ID,
        core: { user_results: { result: { core: { screen_name: "bo" } } } },
        legacy: { full_text: CUT, created_at: X_DATE, retweeted_status_result: { result: { tweet: webOriginal } } },
      },
    },
    [RETWEET],
  ],
  ["a Bluesky feed", { feed: [{ post: skeet }], cursor: "x" }, [{ id: URI, text: "Masks work", date: DATE }]],
  [
    "Jetstream",
    { did: "did:plc:a", time_us: 1, commit: { collection: "app.bsky.feed.post", rkey: "3k", record: skeet.record } },
    [{ id: URI, text: "Masks work", date: DATE }],
  ],
  [
    "Mastodon",
    [
      { ...toot, content: '<p>A &lt;b&gt; <a href="/t">#<span>masks</span></a><br>B</p><p>It&#39;s C</p>' },
      { ...toot, content: "", reblog: { content: "<p>Boosted</p>", spoiler_text: "covid" } },
    ],
    [{ id: "7", text: "A <b> #masks\nB\n\nIt's C", date: DATE }, { text: "covid\n\nBoosted" }],
  ],
  [
    "a Reddit thread",
    [
      listing("t3", { ...onReddit, id: "a", title: "Masks", selftext: "&gt; work" }),
      listing("t1", {
        ...onReddit,
        id: "b",
        body: "Yes",
        replies: listing("t1", { ...onReddit, id: "c", body: "No" }),
      }),
    ],
    [
      { id: "a", text: "Masks\n\n> work", date: DATE },
      { id: "b", text: "Yes" },
      { id: "c", text: "No" },
    ],
  ],
  [
    "a page with a message of its own",
    { message: "ok", data: [{ id: 4, body: "Masks work" }] },
    [{ text: "Masks work" }],
  ],
  ["pandas' columns", { id: { 0: 4 }, text: { 0: "Masks work" } }, [{ id: "4", text: "Masks work" }]],
];

test.each(EXPORTS)("%s gives its posts, on one line or indented", async (_, value, expected) => {
  for (const content of [jsonLines(value), JSON.stringify(value, null, 1)]) {
    expect(await read("export.json", content)).toMatchObject({ posts: expected, warnings: "" });
  }
});

test("numbers past 2^53 keep their digits", async () => {
  const { posts } = await read("a.jsonl", `{"id": ${ID}, "text": "One", "reply_to": [${ID}], "likes": 3}`);
  expect(posts).toEqual([{ id: ID, text: "One", columns: { reply_to: [ID], likes: 3 } }]);
});

test("what a stream holds besides posts is counted", async () => {
  const notice = { delete: { status: {} } };
  const { texts, warnings } = await read("a.jsonl", jsonLines(notice, { id_str: "1", text: "One" }, notice));
  expect(texts).toEqual(["One"]);
  expect(warnings).toMatch(/line 1 and 1 more: .* not a post/);
  await expect(read("counts.jsonl", jsonLines({ data: [{ tweet_count: 3 }], __twarc: {} }))).rejects.toThrow(
    /holds no posts/,
  );
});

test.each([
  ["lines.jsonl", '{"text": "One"}\n{"text": "Tw\n{"text": "Three"}\n'],
  ["list.json", '[{"text": "One"},\n{"text": Two},\n{"text": "Three"}]'],
  ["cut.json", '[{"text": "One"}, {"text": "Three"},\n{"text": "Fo'],
  ["textless.jsonl", '\n{"id": 2}\n{"text": "One"}\n{"text": "Three"}\n'],
])("a broken item in %s has a line, and spoils no other", async (name, content) => {
  await expect(read(name, content)).rejects.toThrow(/line 2: .*--skip-broken/);
  expect((await read(name, content, { skipBroken: true })).texts).toEqual(["One", "Three"]);
});
