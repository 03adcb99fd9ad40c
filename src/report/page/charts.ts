import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { STANCE_NAMES, STANCES, type Stance } from "../../posts/types.js";
import type { OverTime, Period } from "../types.js";
import { Html } from "./html.js";
import { emsOf, shown, wrapped } from "./text.js";

/** Okabe and Ito's blue and orange, and a grey. They differ in lightness too, for print. */
export const COLOURS: Record<Stance, string> = { accept: "#0072b2", reject: "#e69f00", none: "#c9ced4" };
const INK = "#1c2430";
/** Narrow enough to read on a phone. A wide screen shows two side by side. */
const WIDTH = 380;
const FONT = 12;
const LINE = 15;
const GAP = 9;
const LEGEND = 22;
const LONGEST_BAR = 220;
const MOST_LABEL_LINES = 3;
/** Leaves room for an ellipsis. */
const LABEL_EMS = WIDTH / FONT - 1.5;

export interface Bar {
  /** Gives the colour. */
  stance?: Stance;
  value: number;
  low?: number;
  high?: number;
  figures: string;
}

export interface BarRow {
  label: string;
  /** The label's second part, which is never cut. */
  aside?: string;
  bars: Bar[];
}

function draw(options: Plot.PlotOptions): Html {
  const { document } = parseHTML("<html></html>");
  const svg = Plot.plot({ document, width: WIDTH, className: "chart", ...options });
  svg.setAttribute("style", `font: ${FONT}px Helvetica, Arial, sans-serif; color: ${INK}; background: white`);
  return new Html(svg.outerHTML);
}

/** Marks and not HTML, so that a saved chart keeps it. */
function legend(stances: readonly Stance[], left: number, top: number): Plot.Markish[] {
  return stances.flatMap((stance, at) => {
    const place = { frameAnchor: "top-left", dx: left + 6 + 70 * at, dy: top } as const;
    return [
      Plot.dot([0], { ...place, x: null, y: null, dy: top + 5, symbol: "square", r: 5.5, fill: COLOURS[stance] }),
      Plot.text([STANCE_NAMES[stance]], { ...place, dx: place.dx + 10 }),
    ];
  });
}

/** Bars from 0 to `most`. A label stands above its bars, where a long claim has the whole width. */
export function barChart(rows: readonly BarRow[], most: number): Html {
  const stances = STANCES.filter((stance) => rows.some(({ bars }) => bars.some((bar) => bar.stance === stance)));
  const keyed = rows.some(({ bars }) => bars.length > 1);
  let top = keyed ? LEGEND : 0;
  const nextLine = (): number => {
    top += LINE;
    return top - LINE / 2;
  };
  const laid = rows.map(({ label, aside, bars }) => {
    const lines = wrapped(label, LABEL_EMS, MOST_LABEL_LINES);
    const row = {
      lines: lines.map((line) => ({ line, y: nextLine(), title: shown(label) })),
      asides: (aside ? wrapped(aside, LABEL_EMS, 1) : []).map((line) => ({ line, y: nextLine() })),
      bars: bars.map((bar) => ({ ...bar, y: nextLine() })),
    };
    top += GAP;
    return row;
  });

  const bars = laid.flatMap((row) => row.bars);
  const track = Math.min(LONGEST_BAR, ...bars.map(({ figures }) => WIDTH - 8 - (FONT - 1) * emsOf(figures)));
  const box = { x1: 0, y1: ({ y }: { y: number }) => y - 5.5, y2: ({ y }: { y: number }) => y + 5.5 };
  const whisker = { stroke: INK, y: "y" };
  const label = { x: 0, y: "y", text: "line", textAnchor: "start" } as const;
  const withIntervals = bars.filter(({ low }) => low !== undefined);
  return draw({
    height: top,
    margin: 0,
    x: { domain: [0, most], range: [3, track], axis: null },
    y: { type: "identity", axis: null },
    marks: [
      keyed ? legend(stances, 0, 2) : [],
      Plot.text(
        laid.flatMap((row) => row.lines),
        { ...label, title: "title" },
      ),
      Plot.text(
        laid.flatMap((row) => row.asides),
        { ...label, fill: "#566170", fontSize: FONT - 1 },
      ),
      Plot.rect(bars, { ...box, x2: most, fill: "#f1f3f5" }),
      // The inset leaves a bar of nothing a sliver of its colour.
      Plot.rect(bars, {
        ...box,
        x2: "value",
        insetLeft: -2,
        fill: ({ stance }: Bar) => (stance ? COLOURS[stance] : "#66788c"),
      }),
      Plot.ruleY(withIntervals, { ...whisker, x1: "low", x2: "high", marker: "tick" }),
      Plot.text(bars, { ...label, x: most, dx: 8, text: "figures", fontSize: FONT - 1 }),
    ],
  });
}

/** Posts in each period, stacked by stance. `span` is the same for all the charts of a page. */
export function timeChart(periods: readonly Period[], unit: OverTime["unit"], span: readonly Period[]): Html {
  const columns = periods.flatMap((period) =>
    STANCES.filter((stance) => period[stance] > 0).map((stance) => ({
      start: new Date(period.start),
      end: new Date(period.end),
      posts: period[stance],
      colour: COLOURS[stance],
    })),
  );
  const highest = Math.max(...periods.map(({ accept, reject, none }) => accept + reject + none));
  const inset = span.length > 40 ? 0 : 0.5;
  return draw({
    height: 190,
    marginTop: 44,
    marginLeft: 40,
    marginBottom: 36,
    x: { type: "utc", domain: [new Date(span[0].start), new Date(span[span.length - 1].end)], ticks: 5, label: null },
    y: {
      label: `Posts per ${unit}`,
      labelArrow: false,
      labelAnchor: "top",
      ticks: Math.min(4, highest),
      tickFormat: new Intl.NumberFormat("en", { notation: "compact" }).format,
      grid: true,
    },
    marks: [
      legend(STANCES, 90, -41),
      Plot.rectY(columns, { x1: "start", x2: "end", y: "posts", fill: "colour", insetLeft: inset, insetRight: inset }),
      Plot.ruleY([0]),
    ],
  });
}
