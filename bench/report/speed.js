// Rows a second, peak memory and the page's size, for predictions in the shape that predict writes.
// Usage: node bench/report/speed.js [ROWS]
import { execFileSync } from "node:child_process";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { randomIndex, seeded } from "../../dist/base/random.js";
import { readPosts, STANCES, writeRows } from "../../dist/posts/index.js";

const ROWS = Number(process.argv[2] ?? 1_000_000);
const BATCH = 10_000;
const CASES = [
  { rows: ROWS / 10, claims: 47, format: "jsonl" },
  { rows: ROWS, claims: 47, format: "jsonl" },
  { rows: ROWS, claims: 47, format: "csv" },
  { rows: ROWS, claims: 10_000, format: "jsonl" },
];
const posts = await readPosts(fileURLToPath(new URL("../../examples/demo/train.csv", import.meta.url)));

function* predictions({ rows, claims }) {
  const random = seeded(1);
  const pick = (list) => list[randomIndex(list.length, random)];
  const row = (at) => {
    const [stance, sureness] = [pick(STANCES), 0.34 + 0.66 * random()];
    return {
      id: String(1300000000000000001n + BigInt(at)),
      claim: `${posts[0].claim}, and ward ${randomIndex(claims, random)} should have the first of them`,
      text: `${pick(posts).text} ${pick(posts).text} ${at}`,
      stance,
      probabilities: Object.fromEntries(STANCES.map((name) => [name, name === stance ? sureness : (1 - sureness) / 2])),
      emotion: pick(["anger", "fear", "joy", "neutral"]),
      model: "lacrscore default",
      date: new Date(Date.UTC(2021, 0, 1, 0, randomIndex(500_000, random))).toISOString(),
    };
  };
  for (let start = 0; start < rows; start += BATCH)
    yield Array.from({ length: Math.min(BATCH, rows - start) }, (_, at) => row(start + at));
}

/** In a process of its own, from its start to its end. */
function measure(file, out) {
  const script = `
    const { report } = await import(${JSON.stringify(new URL("../../dist/report/index.js", import.meta.url))});
    await report(process.argv[1], { out: process.argv[2] });
    console.log(JSON.stringify({ seconds: process.uptime(), ...process.resourceUsage() }));`;
  return JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", script, file, out]));
}

const scratch = await mkdtemp(join(tmpdir(), "report-speed-"));
const table = [];
for (const shape of CASES) {
  const [file, out] = [join(scratch, `predictions.${shape.format}`), join(scratch, "report.html")];
  await writeRows(file, predictions(shape));
  const { seconds, userCPUTime, systemCPUTime, maxRSS } = measure(file, out);
  table.push({
    ...shape,
    "rows/s": Math.round(shape.rows / seconds),
    "rows/CPU s": Math.round((1e6 * shape.rows) / (userCPUTime + systemCPUTime)),
    "peak MB": Math.round(maxRSS / 1000),
    "page MB": Number(((await stat(out)).size / 1e6).toFixed(2)),
  });
  await rm(file);
}
console.table(table);
await rm(scratch, { recursive: true });
