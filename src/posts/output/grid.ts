import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRecord } from "../exports/platform.js";
import type { Row } from "../types.js";
import type { Batches } from "./write.js";

export type Cell = string | number | boolean | null;

/** These columns come first, whichever row first has them. */
const LEADING = ["id", "claim", "text", "stance"];

/**
 * Rows as a table: the header, then the cells a batch at a time. The last row may still bring a new column, so the
 * cells wait in a temporary file until the header is known.
 */
export async function* toGrid(batches: Batches): AsyncGenerator<Cell[][]> {
  const folder = await mkdtemp(join(tmpdir(), "stancegraph-"));
  const file = await open(join(folder, "rows"), "w+");
  try {
    // Where an open file can be removed, not even a kill leaves it behind.
    await rm(folder, { recursive: true }).catch(() => {});
    const places = new Map([
      ["id", 0],
      ["text", 1],
    ]);
    const sizes: number[] = [];
    for await (const rows of batches) {
      const bytes = Buffer.from(JSON.stringify(rows.map((row) => addCells([], row, "", places))));
      await file.writeFile(bytes);
      sizes.push(bytes.length);
    }

    const names = [...new Set([...LEADING.filter((name) => places.has(name)), ...places.keys()])];
    const order = names.map((name) => places.get(name) ?? 0);
    yield [names];
    let position = 0;
    for (const size of sizes) {
      const { buffer } = await file.read(Buffer.allocUnsafe(size), 0, size, position);
      position += size;
      yield (JSON.parse(buffer.toString()) as Cell[][]).map((cells) => order.map((at) => cells[at] ?? null));
    }
  } finally {
    await file.close();
    await rm(folder, { recursive: true, force: true });
  }
}

function addCells(cells: unknown[], row: Row, prefix: string, places: Map<string, number>): unknown[] {
  for (const key in row) {
    const value = row[key];
    const name = prefix + key;
    if (value === undefined) continue;
    if (isRecord(value)) addCells(cells, value, `${name}.`, places);
    else {
      const at = places.get(name) ?? places.size;
      if (at === places.size) places.set(name, at);
      cells[at] = Array.isArray(value) ? JSON.stringify(value) : value;
    }
  }
  return cells;
}
