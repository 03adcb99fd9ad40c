import { describe, expect, test } from "vitest";
import { checkConflicts, checkOverlap, type Post, readClaims, readPosts } from "../../src/posts/index.js";
import { file, jsonLines, read } from "./support.js";

describe("columns and labels", () => {
  test("other columns are kept, and posts without ids are numbered through all files", async () => {
    const posts = await readPosts([file("a.csv", "text,Premise,__proto__\nOne,1,x\n"), file("b.txt", "Two\n")]);
    expect(JSON.stringify(posts)).toBe(
      '[{"id":"1","text":"One","premise":true,"columns":{"__proto__":"x"}},{"id":"2","text":"Two"}]',
    );
  });

  test("two columns with an equal right are for the user to choose from", async () => {
    const content = "id,post,body\n1,Title,Words\n";
    await expect(read("a.csv", content)).rejects.toThrow(/"post", "body" could each hold the text.* --text-column/);
    expect((await read("a.csv", content, { textColumn: "Body" })).posts).toEqual([
      { id: "1", text: "Words", columns: { post: "Title" } },
    ]);
    await expect(read("a.csv", "text\nOne\n", { stanceColumn: "vote" })).rejects.toThrow(/no column "vote"/);
    expect((await read("a.jsonl", jsonLines({ a: { b: "Deep" } }), { textColumn: "a.b" })).texts).toEqual(["Deep"]);
  });

  test("a target that looks like a code does not give way to a topic", async () => {
    const table = (a, b) => `text,target,topic\nGreat pick,${a},climate\nBad pick,${b},climate\n`;
    expect((await read("a.csv", table("COP28", "G20"))).posts.map(({ claim }) => claim)).toEqual(["COP28", "G20"]);
    await expect(read("a.csv", table(17, 23))).rejects.toThrow(/--claim-column/);
  });

  test("numeric labels are never guessed, nor skipped", async () => {
    const content = "text,label\nOne,1.0\nTwo,-1\n";
    await expect(read("a.csv", content, { skipBroken: true })).rejects.toThrow(/line 2: .* is a number.* --labels/);
    const { posts } = await read("a.csv", content, { labels: { 1: "accept", "-1": "reject" } });
    expect(posts.map((post) => post.stance)).toEqual(["accept", "reject"]);
    expect((await read("a.csv", content, { ignoreLabels: true })).posts[0]).toEqual({
      id: "1",
      text: "One",
      columns: { label: "1.0" },
    });
  });

  test("NA is a blank only where it cannot be the label for No Stance", async () => {
    const stances = async (labels: string, options = {}) => {
      const { posts } = await read("a.csv", `text,label\n${labels.replace(/(\S+) ?/g, "Words,$1\n")}`, options);
      return posts.map((post) => post.stance);
    };
    await expect(stances("na pos", { labels: { pos: "accept" } })).rejects.toThrow(
      /line 2: .* na=none or na=unlabelled/,
    );
    await expect(stances("agree disagree N/A")).rejects.toThrow(/line 4: .* --labels/);
    expect(await stances("na agree", { labels: { na: "none" } })).toEqual(["none", "accept"]);
    expect(await stances("na agree", { labels: { na: "unlabelled" } })).toEqual([undefined, "accept"]);
    expect(await stances("na neutral")).toEqual([undefined, "none"]);
  });

  test("numbered targets give a row each, but numbered stances alone are votes", async () => {
    const first = { text: "Words", claim: "masks", stance: "accept" };
    expect((await read("a.csv", "Tweet,Target 1,Stance 1\nWords,masks,支持\n")).posts).toMatchObject([first]);
    const two = await read("a.csv", "Tweet,Target 1,Stance 1,Target 2,Stance 2\nWords,masks,FAVOR,jabs,AGAINST\n");
    expect(two.posts).toMatchObject([first, { text: "Words", claim: "jabs", stance: "reject" }]);
    expect((await read("a.csv", "text,stance1,stance2\nWords,FAVOR,NONE\n")).posts[0].stance).toBeUndefined();
  });

  test("paths through one list stay in step, and through two are refused", async () => {
    const answers = [{ on: "masks", says: ["pro"] }, { note: "none given" }, { on: "jabs", says: ["con"] }];
    const content = jsonLines({ id: 7, text: "Words", answers, tags: [{ name: "a" }, { name: "b" }] });
    const pairs = async (claimColumn: string, stanceColumn: string) =>
      (await read("a.jsonl", content, { claimColumn, stanceColumn })).posts.map(
        (post) => `${post.id} ${post.claim} ${post.stance}`,
      );
    expect(await pairs("answers.on", "answers.says")).toEqual(["7 masks accept", "7 jabs reject"]);
    expect(await pairs("answers[2].on", "answers.2.says.0")).toEqual(["7 jabs reject"]);
    await expect(pairs("tags.name", "answers.says")).rejects.toThrow(/line 1: .* two lists/);
  });

  test("rounded ids earn a warning and stay as they are", async () => {
    const { posts, warnings } = await read("a.tsv", "id\ttext\n1,47381E+18\tOne\n");
    expect(posts[0].id).toBe("1,47381E+18");
    expect(warnings).toMatch(/line 2: .* rounded/);
    expect((await read("a.csv", "id,text\n1473856651505520000,One\n")).warnings).toMatch(/rounded/);
    expect((await read("a.csv", "id,text\n1473856651505520000,One\n1473856651505528835,Two\n")).warnings).toBe("");
  });
});

describe("claims", () => {
  test.each([
    ["a.json", '{\n "F1": {"text": "Masks work"},\n "F2": {"text": "Jabs, too"}\n}'],
    ["b.json", '{"F1": "Masks work",\n"F2": "Jabs, too"}'],
    ["c.csv", '\uFEFFf_id,text,m_id\nF1,Masks work,1\nF2,"Jabs, too",1\n'],
  ])("come with their ids from %s", async (name, content) => {
    expect(await readClaims(file(name, content))).toEqual([
      { id: "F1", text: "Masks work" },
      { id: "F2", text: "Jabs, too" },
    ]);
  });

  test.each([
    ["a.txt", "Masks work\n\nJabs, too\nMasks work\n"],
    ["a.json", '["Masks work", "Jabs, too"]'],
  ])("come without from %s", async (name, content) => {
    expect(await readClaims(file(name, content))).toEqual([{ text: "Masks work" }, { text: "Jabs, too" }]);
  });

  test("CoVaxLies' labels join the user's texts, and those without one are counted", async () => {
    const labels = jsonLines(
      { id: "1", misinfo: { F1: "Accept", F2: "Not Relevant" } },
      { id: "2", misinfo: { F1: "Reject" } },
    );
    const claims = file("claims.json", '{"F1": "Masks work", "F2": "Jabs work"}');
    const texts = file("texts.csv", "tweet_id,full_text\n3,Unlabelled\n1,They do\n");
    const { posts, warnings } = await read("train.jsonl", labels, { claims, texts });
    expect(posts).toMatchObject([
      { id: "1", text: "They do", claim: "Masks work", claimId: "F1", stance: "accept" },
      { id: "1", text: "They do", claim: "Jabs work", claimId: "F2", stance: "none" },
    ]);
    expect(warnings).toContain("1 of 3 labels found no text");
    await expect(read("train.jsonl", labels, { claims })).rejects.toThrow(/--texts/);
    await expect(read("train.jsonl", labels, { texts })).rejects.toThrow(/--claims/);
  });
});

test("conflicting duplicates and trained-on test posts are found, claim by claim", () => {
  const first: Post = { id: "1", claim: "masks", text: "They  work", stance: "accept" };
  const again: Post = { id: "2", claim: "masks", text: "they work", stance: "reject" };
  const elsewhere = { ...again, claim: "jabs" };
  expect(checkConflicts([first, again])).toContain("1 group");
  expect(checkConflicts([first, first, elsewhere])).toBeUndefined();
  expect(checkOverlap([first], [again, elsewhere])).toContain("1 of the 2 posts");
  expect(checkOverlap([first], [elsewhere])).toBeUndefined();
});
