import { Spool } from "../../base/spool.js";
import { isRecord } from "../exports/platform.js";
import type { Batches, Row } from "../types.js";

export type Cell = string | number | boolean | null;

/** These columns come first, whichever row first has them. */
const LEADING = ["id", "claim", "text", "stance"];

/**
 * Rows as a table: the header, then the cells a batch at a time. The last row may still bring a new column, so the
 * cells wait in a temporary file until the header is known.
 */
export async function* toGrid(batches: Batches): AsyncGenerator<Cell[][]> {
  const spool = await Spool.open();
  try {
    const places = new Map(["id", "text"].map((name, at) => [name, at]));
    for await (const rows of batches) {
      await spool.append(Buffer.from(JSON.stringify(rows.map((row) => addCells([], row, "", places)))));
    }
    const names = [...new Set([...LEADING.filter((name) => places.has(name)), ...places.keys()])];
    const order = names.map((name) => places.get(name) ?? 0);
    yield [names];
    for (let block = 0; block < spool.length; block++) {
      const rows: Cell[][] = JSON.parse((await spool.read(block)).toString());
      yield rows.map((cells) => order.map((at) => cells[at] ?? null));
    }
  } finally {
    await spool.close();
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
