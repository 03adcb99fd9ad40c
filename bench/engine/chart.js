// Draws docs/speed.svg from the points that compare.js left for each device.
// Usage: node bench/engine/chart.js "CPU panel's title" "GPU panel's title"
import { readFileSync, writeFileSync } from "node:fs";
import { drawChart } from "../../dist/bench/chart.js";

const points = ["cpu", "gpu"].flatMap((device, i) => {
  const curve = JSON.parse(readFileSync(new URL(`../../.cache/curve-${device}.json`, import.meta.url), "utf8"));
  return curve.map((point) => ({ ...point, panel: process.argv[2 + i] }));
});
writeFileSync(new URL("../../docs/speed.svg", import.meta.url), drawChart(points));
