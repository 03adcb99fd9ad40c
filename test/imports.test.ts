import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** The rows of the map in the docs are the rule, so the two cannot drift apart. */
const ORDER = [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| `src\/([\w.]+)`/gm)].map(
  ([, part]) => part,
);

const FILES = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
/** Imports of types and lazy ones count too. */
const IMPORTS = new Map(
  FILES.map((file) => {
    const found = readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import ?\(?\s*)"(\.[^"]+)\.js"/g);
    return [file, [...found].map(([, to]) => join(dirname(file), `${to}.ts`))];
  }),
);

/** A path for each import that closes a circle. */
function circlesOf(imports) {
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(" → ")];
    if (done.has(file)) return [];
    done.add(file);
    return imports.get(file).flatMap((to) => visit(to, [...path, file]));
  }
  return [...imports.keys()].flatMap((file) => visit(file, []));
}

test("imports point up the architecture's list, never down", () => {
  const placeOf = (file) => ORDER.indexOf(file.split(sep)[0]);
  const imports = [...IMPORTS].flatMap(([file, targets]) => targets.map((to) => ({ file, to })));
  expect(imports.length).toBeGreaterThan(FILES.length);
  expect(FILES.filter((file) => placeOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ file, to }) => placeOf(to) < 0 || placeOf(to) > placeOf(file))).toEqual([]);
});

test("no files import each other in a circle", () => {
  expect(circlesOf(new Map(Object.entries({ a: ["b"], b: ["c", "d"], c: [], d: ["a"] })))).toEqual(["a → b → d → a"]);
  expect(circlesOf(IMPORTS)).toEqual([]);
});
