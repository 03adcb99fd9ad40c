import { Spool } from "../../base/spool.js";
import type { Batches, Row } from "../types.js";
import { type Cell, TableColumns } from "./table-columns.js";

export type { Cell };

/**
 * Rows as a table: the header, then the cells a batch at a time. The last row may still bring a new column, so the
 * rows wait in a temporary file until the header is known.
 */
export async function* toGrid(batches: Batches): AsyncGenerator<Cell[][]> {
  const spool = await Spool.open();
  try {
    const columns = new TableColumns();
    for await (const rows of batches) {
      for (const row of rows) columns.add(row);
      await spool.append(Buffer.from(JSON.stringify(rows)));
    }
    yield [columns.header()];
    for (let block = 0; block < spool.length; block++) {
      const rows: Row[] = JSON.parse((await spool.read(block)).toString());
      yield rows.map((row) => columns.cellsOf(row));
    }
  } finally {
    await spool.close();
  }
}
