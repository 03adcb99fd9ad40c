// What the launches of all products share, as in tile.wgsl.
import type { Steps, View } from "../../program.js";
import { accessFor, type Launch, pieces } from "./launch.js";
import type { TileSize } from "./paths.js";

/** Fewer workgroups than this leave a large GPU half idle, so the small tile serves instead. */
const ENOUGH_GROUPS = 128;

export interface Tiling {
  tile: TileSize;
  /** Keeps to `tile` for small products too. */
  fixedTile?: boolean;
}

export type Tile = Record<"ROWS" | "COLUMNS", number> & Launch["constants"];

/** `down` × `across` threads, each with `rows` × `columns` sums. */
export function threadTile(rows: number, columns: number, down = 16, across = 16): Tile {
  const ofThreads = { DOWN: down, ACROSS: across, ROWS_EACH: rows, QUADS_EACH: columns / 4 };
  return { ROWS: down * rows, COLUMNS: across * columns, ...ofThreads };
}

function countTiles({ dims }: View, { ROWS, COLUMNS }: Tile): number {
  const [columns, rows, stacks = 1] = dims.toReversed();
  return stacks * pieces(rows, ROWS) * pieces(columns, COLUMNS);
}

/** No sum depends on the choice. */
export function chooseTile(tiles: Record<TileSize, Tile>, out: View, { tile, fixedTile }: Tiling): Tile {
  return fixedTile || countTiles(out, tiles[tile]) >= ENOUGH_GROUPS ? tiles[tile] : tiles.small;
}

export type Finish = Pick<Steps["linear"], "out" | "bias" | "addend"> & { gelu?: boolean };

/** `neighbours` says whether the four sums that a thread finishes lie side by side. */
export function tiled(
  { out, bias, addend, gelu }: Finish,
  tile: Tile,
  { depth, parts = 1, neighbours }: { depth: number; parts?: number; neighbours?: boolean },
  launch: Pick<Launch, "files" | "reads"> & Partial<Launch>,
): Launch {
  const [columns, rows, stacks = 1] = out.dims.toReversed();
  const access = neighbours ? accessFor([out, bias, addend]) : "fours";
  return {
    ...launch,
    files: ["gelu", "tile", ...launch.files],
    constants: { ...tile, ...launch.constants },
    writes: { out: [access, out] },
    reads: { bias: [access, bias], addend: [access, addend], ...launch.reads },
    axes: { addendStrides: addend?.strides ?? [], ...launch.axes },
    counts: { stacks, rows, columns, depth, gelu: Number(gelu ?? false), ...launch.counts },
    groups: parts * countTiles(out, tile),
    groupCost: tile.ROWS * tile.COLUMNS * (pieces(depth, parts) + 64),
  };
}
