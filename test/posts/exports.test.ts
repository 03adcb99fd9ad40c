import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readPosts } from "../../src/posts/index.js";
import { jsonLines, path, read } from "./support.js";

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
const message = { id: 3, type: "message", date: "2021-03-04T06:06:07", date_unixtime: "1614834367", from: "bo" };
const chat = (id: number, text: unknown) => ({
  name: "Town",
  type: "public_channel",
  id,
  messages: [{ ...message, text }],
});
const comment = (id: string, text: object) => ({
  id,
  snippet: { ...text, authorDisplayName: "bo", publishedAt: DATE },
});
const activity = { type: "Create", actor: "bo", published: DATE };
const PLAIN = { id: "7", text: "Masks work", date: DATE, columns: { author: "bo" } };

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
    "X's present field names",
    {
      data: [
        { ...v2, referenced_posts: [{ type: "retweeted", id: "5" }] },
        { id: "6", text: "Ma…", note_post: { text: "Masks" } },
      ],
      includes: {
        posts: [{ id: "5", text: "Masks…", note_post: { text: FULL } }],
        users: [{ id: "9", username: "bo" }],
      },
    },
    [RETWEET, { text: "Masks" }],
  ],
  [
    "a Telegram chat",
    chat(1, ["I am ", { type: "bold", text: "not" }, " for it"]),
    [{ ...PLAIN, id: "3", text: "I am not for it" }],
  ],
  [
    "a Telegram account",
    {
      contacts: { list: [{ first_name: "Ann" }] },
      chats: { list: [chat(1, "One")] },
      left_chats: { list: [chat(2, "Two")] },
    },
    [
      { id: "1/3", text: "One", columns: { chat: "Town" } },
      { id: "2/3", text: "Two" },
    ],
  ],
  [
    "yt-dlp",
    {
      id: "v",
      title: "Council",
      timestamp: 1,
      formats: [{}],
      comments: [{ id: "7", text: "Masks work", timestamp: 1614834367, author: "bo" }],
    },
    [PLAIN],
  ],
  [
    "YouTube's API",
    {
      kind: "youtube#commentThreadListResponse",
      items: [
        {
          id: "7",
          snippet: { topLevelComment: comment("7", { textOriginal: "Masks work", textDisplay: "<b>Masks</b> work" }) },
          replies: { comments: [comment("7.1", { textDisplay: "They don&#39;t<br>Sorry" })] },
        },
      ],
    },
    [PLAIN, { id: "7.1", text: "They don't\nSorry" }],
  ],
  [
    "Mastodon's archive",
    {
      id: "outbox.json",
      type: "OrderedCollection",
      orderedItems: [{ ...activity, object: { id: "7", summary: null, content: "<p>Masks work</p>" } }],
    },
    [PLAIN],
  ],
  [
    "Zeeschuimer's TikTok and Instagram",
    [
      {
        source_platform: "tiktok.com",
        data: { id: "7", desc: "Masks work", createTime: 1614834367, author: { uniqueId: "bo" } },
      },
      {
        source_platform: "tiktok-comments",
        data: { cid: "7", text: "Masks work", create_time: 1614834367, user: { unique_id: "bo" } },
      },
      {
        source_platform: "instagram.com",
        data: {
          __typename: "XDTMediaDict",
          id: "7",
          caption: { text: "Masks work" },
          taken_at: 1614834367,
          user: { username: "bo" },
        },
      },
    ],
    [PLAIN, PLAIN, PLAIN],
  ],
  ["the one list with texts", { title: "Council", tags: ["town"], comments: [{ text: "Yes" }] }, [{ text: "Yes" }]],
  ["a post with a list of its own", { text: "hello", items: [{ text: "poll option" }] }, [{ text: "hello" }]],
  [
    "a message with a list of its own",
    { message: "Vote now", items: [{ text: "poll option" }] },
    [{ text: "Vote now" }],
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

test("X's archive gives its posts, and the long ones whole where their file is beside it", async () => {
  const script = (name: string, items: object[]) => `window.YTD.${name}.part0 = ${JSON.stringify(items, null, 2)}`;
  const tweet = (id: string, text: string) => ({ tweet: { id_str: id, full_text: text, created_at: X_DATE } });
  const tweets = script("tweets", [tweet("1", FULL), tweet("2", "@ann Some say that jabs… https://t.co/a")]);
  const alone = await read("archive.js", tweets);
  expect(alone.posts).toMatchObject([{ id: "1", text: "Masks & jabs work", date: DATE }, { id: "2" }]);
  expect(alone.warnings).toMatch(/line 9: .* cut the text short/);

  const note = { noteTweetId: "8", createdAt: DATE, core: { text: "Some say that jabs harm. They are wrong." } };
  writeFileSync(path("tweets.js"), tweets);
  writeFileSync(path("note-tweet.js"), script("note_tweet", [{ noteTweet: note }]));
  for (const files of [[path("tweets.js")], [path("note-tweet.js"), path("tweets.js")]]) {
    expect(await readPosts(files)).toMatchObject([
      { text: "Masks & jabs work" },
      { id: "2", text: `@ann ${note.core.text}` },
    ]);
  }
});

test.each([
  [
    "reddit.jsonl",
    jsonLines(
      ...[{ body: "[deleted]" }, { title: "Hm", selftext: "[removed]" }, { body: "Kept" }].map((row) => ({
        ...onReddit,
        ...row,
      })),
    ),
  ],
  ["reddit.csv", "id,body\na,[deleted]\nb,[ Removed by Reddit ]\nc,Kept\n"],
  [
    "telegram.jsonl",
    jsonLines(...[1, 2].map((id) => ({ id, type: "service", action: "pin_message", text: "" })), {
      ...message,
      text: "Kept",
    }),
  ],
  [
    "outbox.jsonl",
    jsonLines(
      ...["https://a.org/1", "https://a.org/2", { content: "Kept" }].map((object) => ({ ...activity, object })),
    ),
  ],
])("what has no text of its author's in %s is left out and counted", async (name, content) => {
  expect(await read(name, content)).toMatchObject({
    texts: ["Kept"],
    warnings: expect.stringMatching(/and 1 more: .* left out/),
  });
});

test("cut texts are counted, but not an author's own ellipsis", async () => {
  const rows = [{ text: "Well…" }, { text: CUT }, { text: "Masks are…", truncated: true }].map((row) => ({
    id_str: "1",
    ...row,
  }));
  expect((await read("a.jsonl", jsonLines(...rows))).warnings).toMatch(/line 2 and 1 more: .* cut the text short/);
});
