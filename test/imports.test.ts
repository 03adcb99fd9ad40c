import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** The rows of the map in the docs are the rule, so the two cannot drift apart. */
const ORDER = [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| `src\/([\w.]+)`/gm)].map(
  ([, part]) => part.replace(/\.ts$/, ".js"),
);

test("imports point up the architecture's list, never down", () => {
  const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const placeOf = (file) => ORDER.indexOf(file.replace(/\.ts$/, ".js").split(sep)[0]);
  const imports = files.flatMap((file) =>
    [...readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g)].map(([, to]) => ({
      file,
      to: join(dirname(file), to),
    })),
  );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => placeOf(file) < 0)).toEqual([]);
  expect(imports.filter(({ file, to }) => placeOf(to) < 0 || placeOf(to) > placeOf(file))).toEqual([]);
});
