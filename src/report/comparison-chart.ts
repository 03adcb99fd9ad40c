import { basename } from "node:path";
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { counted } from "../base/wording.js";
import type { Comparison, Part } from "../model/compare/index.js";
import { COLOURS } from "./page/charts.js";
import { emsOf, wrapped } from "./page/text.js";

const FONT = 12;
const LINE = 17;
const PANEL = { width: 250, bar: 190, across: 4, titleLines: 2 };
const MOST_NAME_EMS = 32;
/** The claims with the most posts. */
const MOST_CLAIMS = 48;

const holds = ({ systems }: Part, wanted: string): boolean => systems[0].claims.some(({ claim }) => claim === wanted);

/** F1 by claim and system, as SVG: a panel for each claim, with a bar for each system. Unseen claims are orange. */
export function comparisonChart({ parts, systems }: Comparison): string {
  const all = parts.flatMap((part) =>
    part.systems[0].claims.map(({ claim, posts }, at) => ({
      // A claim that is in several test files has a panel for each.
      claim: parts.some((other) => other !== part && holds(other, claim)) ? `${basename(part.test)}: ${claim}` : claim,
      posts,
      unseen: part.claims === "unseen",
      scores: part.systems.map(({ claims }) => claims[at].macroF1),
    })),
  );
  const largest = new Set(all.toSorted((a, b) => b.posts - a.posts).slice(0, MOST_CLAIMS));
  const names = systems.map(({ system }) => wrapped(system, MOST_NAME_EMS, 1)[0]);
  const left = FONT * (Math.max(...names.map(emsOf)) + 1.5);
  const height = LINE * (PANEL.titleLines + names.length + 2);
  const panels = [...all.filter((claim) => largest.has(claim)).entries()].map(([at, claim]) => ({
    ...claim,
    x: left + PANEL.width * (at % PANEL.across),
    y: LINE * (PANEL.titleLines + 2.5) + height * Math.floor(at / PANEL.across),
  }));
  const bars = panels.flatMap(({ scores, x, y, unseen }) =>
    scores.map((score, at) => ({ score, x, y: y + LINE * (at + 1), unseen, name: names[at] })),
  );
  const titles = panels.flatMap(({ claim, x, y }) =>
    wrapped(claim, PANEL.width / FONT - 3, PANEL.titleLines)
      .reverse()
      .map((text, at) => ({ text, x, y: y - LINE * (at + 1) })),
  );
  type Bar = (typeof bars)[number];
  const box = { x1: "x", y1: ({ y }: Bar) => y - 6, y2: ({ y }: Bar) => y + 6 };
  const label = { x: "x", y: "y", textAnchor: "start" } as const;
  const cut = all.length > MOST_CLAIMS ? `, for the ${MOST_CLAIMS} largest of ${all.length}` : "";
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    width: left + PANEL.width * Math.min(PANEL.across, panels.length),
    height: bars[bars.length - 1].y + LINE,
    x: { type: "identity", axis: null },
    y: { type: "identity", axis: null },
    marks: [
      Plot.text([{ x: FONT, y: LINE }], { ...label, text: () => `Macro F1 by claim${cut}`, fontSize: FONT + 3 }),
      Plot.text(titles, { ...label, text: "text", fontWeight: "bold" }),
      Plot.text(panels, {
        ...label,
        text: ({ posts, unseen }) => `${counted(posts, "post")}${unseen ? ", unseen in training" : ""}`,
        fillOpacity: 0.7,
      }),
      Plot.text(
        bars.filter(({ x }) => x === left),
        { ...label, text: "name", textAnchor: "end", dx: -8 },
      ),
      Plot.rect(bars, { ...box, x2: ({ x }: Bar) => x + PANEL.bar, fill: COLOURS.none, fillOpacity: 0.3 }),
      Plot.rect(bars, {
        ...box,
        x2: ({ x, score }: Bar) => x + PANEL.bar * score,
        fill: ({ unseen }: Bar) => (unseen ? COLOURS.reject : COLOURS.accept),
      }),
      Plot.text(bars, { ...label, dx: PANEL.bar + 5, text: ({ score }: Bar) => score.toFixed(3) }),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("style", `font: ${FONT}px Helvetica, Arial, sans-serif; color: black; background: white`);
  return `${svg.outerHTML}\n`;
}
