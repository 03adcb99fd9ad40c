import { InputError } from "../../base/errors.js";
import { listed, quoted } from "../../base/wording.js";
import { plainName } from "../columns.js";
import type { OwnReadOptions } from "../types.js";

type SideName = "labels" | "rows";

/**
 * Watches which columns the two sides of a join take their ids from. `--id-column` holds for each file that has that
 * column, and the others keep their usual one.
 */
export class IdColumns {
  private readonly chosen?: string;
  private readonly seen: Partial<Record<SideName, { id?: string; others: string[] }>> = {};

  constructor({ idColumn }: OwnReadOptions) {
    this.chosen = idColumn;
  }

  /** Options that read one side for a join: a post without an id gets an empty one, and not its place. */
  reading<T extends object>(side: SideName, options: T & OwnReadOptions): T & OwnReadOptions {
    const onPost: OwnReadOptions["onPost"] = (post, row) => {
      options.onPost?.(post, row);
      if (row.cell("id") === "") post.id = "";
      if (this.seen[side]?.id === undefined)
        this.seen[side] = { id: row.column("id"), others: Object.keys(post.columns ?? {}) };
    };
    return { ...options, idColumn: this.chosen, idColumnIsOptional: true, onPost };
  }

  /** Refuses a chosen column that no file has, and two id columns of which one file has both. */
  check(names: Record<SideName, string>): void {
    const sides = Object.values(this.seen);
    const has = (columns: (string | undefined)[], name?: string): boolean =>
      name !== undefined && columns.some((column) => column !== undefined && plainName(column) === plainName(name));
    const both = `${names.labels} and ${names.rows}`;
    const ids = sides.map(({ id }) => id);
    if (this.chosen !== undefined) {
      if (sides.length === 0 || has(ids, this.chosen)) return;
      const columns = [...new Set(sides.flatMap(({ id, others }) => [id ?? [], others].flat()))];
      throw new InputError(
        `${both} have no column ${quoted(this.chosen)}. Give --id-column one of ${listed(columns)}.`,
      );
    }
    const { labels, rows } = this.seen;
    // X's `id` and `id_str` are one.
    if (!labels?.id || !rows?.id || has([labels.id], rows.id) || has(ids, "id_str")) return;
    const shared = has(labels.others, rows.id) ? rows.id : has(rows.others, labels.id) ? labels.id : undefined;
    if (shared === undefined) return;
    throw new InputError(
      `${both} have their ids in ${listed(ids)}, yet both have a column ${quoted(shared)}. Choose with --id-column.`,
    );
  }
}
