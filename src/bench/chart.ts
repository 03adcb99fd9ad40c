import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";

export interface Point {
  /** Each panel is a chart of its own, on shared scales. */
  panel: string;
  series: string;
  posts: number;
  ms: number;
  /** Worked out from a rate, and drawn dashed. */
  projected?: boolean;
}

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#777777"];

function formatMs(ms: number): string {
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toLocaleString("en-US")} s`;
}

/** Time against posts, log-log, as SVG. */
export function drawChart(points: readonly Point[]): string {
  const panels = [...new Set(points.map((point) => point.panel))];
  const series = [...new Set(points.map((point) => point.series))];
  const line = { x: "posts", y: "ms", fx: "panel", z: "series", stroke: "series" };
  const measured = points.filter((point) => !point.projected);
  const svg = Plot.plot({
    document: parseHTML("<html></html>").document,
    width: 260 + 300 * panels.length,
    height: 380,
    marginLeft: 70,
    marginRight: 150,
    marginBottom: 44,
    x: { type: "log", label: "unknown posts", labelAnchor: "center", grid: true, ticks: 4, inset: 8 },
    y: { type: "log", label: "time for ACS", grid: true, ticks: 6, inset: 8, tickFormat: formatMs },
    fx: { domain: panels, label: null },
    color: { domain: series, range: COLOURS },
    marks: [
      Plot.frame({ stroke: "#ccc" }),
      Plot.line(points, { ...line, strokeDasharray: "4 4" }),
      Plot.line(measured, { ...line, strokeWidth: 2 }),
      Plot.dot(measured, { ...line, fill: "series", r: 2.5 }),
      // Plot's own legends are HTML, which would not be part of the SVG.
      ...series.map((name, i) =>
        Plot.text([name], {
          fx: () => panels.at(-1),
          frameAnchor: "top-right",
          textAnchor: "start",
          dx: 10,
          dy: 8 + 18 * i,
          fill: COLOURS[i % COLOURS.length],
          fontWeight: "bold",
        }),
      ),
    ],
  });
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("style", "background: white; color: black; font-size: 12px");
  return `${svg.outerHTML}\n`;
}
