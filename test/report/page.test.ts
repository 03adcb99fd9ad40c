import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { readPosts, STANCES } from "../../src/posts/index.js";
import { report } from "../../src/report/index.js";
import { path } from "../posts/support.js";
import { browserTest, openReport, saved } from "./browser.js";
import { biased, CLAIMS, row, rowsFile } from "./support.js";

const rows = biased(300).map((post, at) => ({
  ...post,
  input_stance: post.truth,
  date: `2024-03-${10 + (at % 20)}`,
  emotion: at % 4 ? "fear" : "joy",
  premise: at % 2,
  model: "test model",
  evidence: [{ id: "k1", stance: "reject", text: "A known post", claim: CLAIMS[1] }],
}));
const taxonomy = rowsFile(CLAIMS.map((claim, at) => ({ claim, concern: `Concern ${at}`, theme: `Theme ${at % 2}` })));
const postTexts = (page: Page): Promise<string[]> => page.locator("#list blockquote").allTextContents();
const sureness = (post: (typeof rows)[number]): number => post.probabilities[post.stance];

browserTest("the page's numbers are the input's, and its first screen says whose they are", async () => {
  const page = await openReport(rows, { taxonomy });
  expect(await page.locator("header p").innerText()).toMatch(/300 posts on 3 claims.*labels.jsonl.*test model/);
  expect(await page.locator(".notice").innerText()).toMatch(/shares are the model’s.*leave out the model’s mistakes/);
  const leaders = page.locator("figure", { hasText: "Most rejected" });
  for (const claim of CLAIMS) {
    const own = rows.filter((post) => post.claim === claim);
    const counts = STANCES.map((stance) => own.filter((post) => post.stance === stance).length);
    const cells = counts.map((count) => new RegExp(`^${Math.round((100 * count) / own.length)}% .* · ${count}$`));
    const found = await page.locator(".claims tr", { hasText: claim }).locator("td").allInnerTexts();
    expect(found.map((text) => text.trim())).toEqual([
      String(own.length),
      ...cells.map((cell) => expect.stringMatching(cell)),
    ]);
    expect(await leaders.textContent()).toContain(`${counts[1]} of ${own.length}`);
  }
  expect(await leaders.evaluate((figure) => figure.getBoundingClientRect().bottom)).toBeLessThan(800);
  const confusion = STANCES.flatMap((truth) =>
    STANCES.map((stance) => String(rows.filter((post) => post.truth === truth && post.stance === stance).length)),
  );
  expect(await page.locator(".confusion tbody td").allInnerTexts()).toEqual(confusion);
  expect(await page.locator("h3").allInnerTexts()).toEqual(
    expect.arrayContaining(["Stance by theme", "All posts", "Emotions by stance", "Premises by stance", "F1 by theme"]),
  );
});

browserTest("with a sample, the page shows corrected shares and marks the claims that it cannot correct", async () => {
  const sample = rowsFile(rows.slice(0, 30).map((post) => ({ ...post, stance: post.truth })));
  const { overall, claims } = await report(rowsFile(rows), { sample });
  const page = await openReport(rows, { sample });
  expect(await page.locator(".notice").innerText()).toMatch(/corrected .* 30 labelled posts/);
  expect(await page.locator(".totals .accept b").innerText()).toBe(`${Math.round(100 * overall.accept.share)}%`);
  const marked = await page.locator(".claims tr", { hasText: "not corrected" }).locator("th span").allInnerTexts();
  expect(marked).toEqual(claims.filter(({ corrected }) => !corrected).map(({ claim }) => claim));
  expect(marked).not.toEqual([]);
});

browserTest("the keyboard alone filters the posts, shows more and sorts the claims", async () => {
  const page = await openReport(rows);
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.getByRole("link", { name: "Posts to read" }).press("Enter");
  await press("Tab", "Tab", "ArrowDown", "Tab", "ArrowDown");
  const surest = rows
    .filter(({ claim, stance }) => claim === CLAIMS[0] && stance === "accept")
    .sort((a, b) => sureness(b) - sureness(a))
    .map(({ text }) => text);
  expect(await postTexts(page)).toEqual(surest.slice(0, 12));
  expect(await page.locator("#list > li").first().innerText()).toContain(
    `Reject on “${CLAIMS[1]}”, post k1: A known post`,
  );
  await press("Tab", "Tab", "Enter");
  expect(await postTexts(page)).toEqual(surest.slice(0, 16));
  expect(await page.locator(":focus blockquote").innerText()).toBe(surest[12]);

  await page.getByLabel("Words").pressSequentially("7 NUMBER");
  expect(await postTexts(page)).toEqual(surest.slice(0, 16).filter((text) => text.includes("7")));
  await press("x");
  expect(await page.getByRole("status").innerText()).toMatch(/No post/);

  await page.getByRole("button", { name: "Reject", exact: true }).press("Enter");
  await press("Enter");
  const shares = (await page.locator(".claims td.reject b").allInnerTexts()).map((text) => Number.parseInt(text, 10));
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
});

browserTest("the least sure posts are saved as a file that reads back, unlabelled", async () => {
  const page = await openReport(rows);
  await page.getByLabel("Show").selectOption("Least sure");
  await page.locator("#claim").selectOption(CLAIMS[1]);
  const least = rows.filter(({ claim }) => claim === CLAIMS[1]).sort((a, b) => sureness(a) - sureness(b));
  const posts = await readPosts(await saved(page.getByRole("button", { name: "Save these" })));
  expect(posts).toEqual(least.slice(0, 16).map(({ id, claim, text }) => ({ id, claim, text })));
});

browserTest("text stays text in the page, its charts and the files that it saves", async () => {
  const text = `=</script></title></svg><!-- <img src="x.png" onerror="document.title='ran'"> &amp; ]]> $& "`;
  const more = { text, emotion: text, model: text, date: "2024-01-01", evidence: [{ id: text, stance: "none", text }] };
  const themes = rowsFile([{ claim: text, concern: text, theme: `${text}\u0007\uFFFF` }]);
  const given = [row(text, text, "accept", 0.5, more), row(2, "Other", "accept", 0.6, { date: "2024-01-02" })];
  const page = await openReport(given, { taxonomy: themes, title: text });
  expect([await page.title(), await page.locator("h1").innerText(), (await postTexts(page))[0]]).toEqual([
    text,
    text,
    text,
  ]);
  expect(await page.locator("img, script").count()).toBe(2);

  for (const button of await page.locator("[data-svg]").all()) {
    const read = await page.evaluate(
      (svg) => {
        const { documentElement: root } = new DOMParser().parseFromString(svg, "image/svg+xml");
        return { root: root.tagName, strays: root.querySelectorAll("parsererror, img, script").length };
      },
      readFileSync(await saved(button), "utf8"),
    );
    expect(read).toEqual({ root: "svg", strays: 0 });
  }
  const chart = readFileSync(await saved(page.getByLabel("Save as SVG: Most accepted")), "utf8");
  expect(chart).toMatch(/&amp;amp;.*>Most accepted</s);
  await page.getByLabel("Show").selectOption("Least sure");
  const toLabel = await saved(page.getByRole("button", { name: "Save these" }));
  expect(readFileSync(toLabel, "utf8")).not.toMatch(/(^|[,\n])"?=<\//);
  expect((await readPosts(toLabel))[0]).toEqual({ id: text, claim: text, text });
});

browserTest("a saved table is the one that --csv writes, and --no-posts leaves no post in the file", async () => {
  const page = await openReport(rows, { taxonomy, csv: path("tables"), posts: false });
  const table = await saved(page.getByLabel("Save as CSV: Stance by theme"));
  expect(readFileSync(table, "utf8")).toBe(readFileSync(path("tables", "report-themes.csv"), "utf8"));
  expect(await page.content()).not.toMatch(/Post number|A known post/);
});

browserTest("on a phone and in print, nothing runs past the page or out of its chart", async () => {
  const long = ["W".repeat(300), "Masks protect others, and more besides. ".repeat(9), "疫苗".repeat(90)];
  const given = rows.map((post) => ({ ...post, claim: long[CLAIMS.indexOf(post.claim)], text: post.id + long[0] }));
  const page = await openReport(given, {}, 360);
  const overflowing = (): Promise<unknown[]> =>
    page.evaluate(() => [
      ...(document.documentElement.scrollWidth > innerWidth ? ["the page"] : []),
      ...[...document.querySelectorAll<SVGTextElement>("svg text")]
        .filter(
          (text) => text.getBoundingClientRect().right > (text.ownerSVGElement?.getBoundingClientRect().right ?? 0) + 1,
        )
        .map((text) => text.textContent),
    ]);
  expect(await overflowing()).toEqual([]);
  await page.emulateMedia({ media: "print" });
  await page.setViewportSize({ width: 688, height: 1000 });
  expect(await overflowing()).toEqual([]);
  expect(await page.locator("nav:visible, select:visible, .save:visible").count()).toBe(0);
  expect(await page.locator("svg:visible").count()).toBe(await page.locator("svg").count());
  expect((await page.pdf()).subarray(0, 4).toString()).toBe("%PDF");
});
