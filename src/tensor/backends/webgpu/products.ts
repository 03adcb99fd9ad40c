// Float32 products, and the three forms that a packed matrix can take.
import type { Memory, Steps, View } from "../../program.js";
import { sizeOf } from "../../tensor.js";
import { accessFor, type Launch, pieces } from "./launch.js";
import { type Path, SUBGROUPS } from "./paths.js";
import { addParts, each, map } from "./small-kernels.js";
import { chooseTile, type Finish, type Tile, type Tiling, threadTile, tiled } from "./tiles.js";

const FLOAT_TILES = { small: threadTile(4, 4), medium: threadTile(8, 4), large: threadTile(8, 8) };
/** For an adapter's 16 columns. */
const NARROW_TILE = threadTile(4, 4, 16, 4);
/** A thin product has too few tiles to fill a GPU, so its depth is cut into parts of this much. */
const PART_DEPTH = 256;
const THIN = 32;

/** Half precision takes twice the registers and workgroup memory for a block. */
const BLOCK_TILES = {
  int8: { small: threadTile(4, 4), medium: threadTile(4, 8), large: threadTile(8, 8) },
  half: { small: threadTile(4, 4), medium: threadTile(4, 8), large: threadTile(4, 16, 16, 8) },
};
const BLOCK = 32;
/** Packed matrices are padded to whole tiles of any size. */
const WIDEST_TILE = 256;

/** Gives memory that lasts for one step. */
export type Temporary = (size: number) => Memory;

function turned({ memory, offset, dims, strides }: View): View {
  const swapped = (list: readonly number[]): number[] => [list[0], list[2], list[1]];
  return { memory, offset, dims: swapped(dims), strides: swapped(strides) };
}

/** The depth is the last axis of both `a` and `b`. */
function product(finish: Finish, a: View, b: View, tile: Tile, parts = 1): Launch {
  const depth = a.dims[a.dims.length - 1];
  const ofA = accessFor([a]);
  const ofB = accessFor([b]);
  return tiled(
    finish,
    tile,
    { depth, parts },
    {
      files: ["product"],
      constants: { A_ALONG_DEPTH: ofA === "aligned", B_ALONG_DEPTH: ofB === "aligned" },
      reads: { a: [ofA, a], b: [ofB, b] },
      axes: { aStrides: a.strides, bStrides: b.strides },
      counts: { partDepth: parts > 1 ? PART_DEPTH : depth },
    },
  );
}

export function matmul({ out, a, b, addend }: Steps["matmul"], tiling: Tiling, temporary: Temporary): Launch[] {
  const [, rows, columns] = out.dims;
  const tile = columns <= NARROW_TILE.COLUMNS ? NARROW_TILE : chooseTile(FLOAT_TILES, out, tiling);
  // The count of rows may decide the order of a sum only where they are not a batch's, as in a weight's gradient.
  const isThin = columns <= THIN || (rows <= THIN && a.strides[2] > 1);
  const parts = isThin ? pieces(a.dims[2], PART_DEPTH) : 1;
  if (parts === 1) return [product({ out, addend }, a, turned(b), tile)];
  const memory = temporary(parts * sizeOf(out.dims));
  return [product({ out: { ...out, memory, offset: 0 }, addend }, a, turned(b), tile, parts), addParts(out, memory)];
}

export interface Packing {
  size(outputs: number, inputs: number): number;
  pack(step: Steps["pack"]): Launch;
  linear(step: Steps["linear"], tiling: Tiling): Launch;
}

const FLOATS: Packing = {
  size: (outputs, inputs) => outputs * inputs,
  pack: ({ out, matrix }) =>
    map({ fn: "copy", out: { ...out, dims: matrix.dims, strides: [matrix.dims[1], 1] }, a: matrix }),
  linear(step, tiling) {
    const { out, x, packed } = step;
    const matrix = { ...packed, dims: [out.dims[1], x.dims[1]], strides: [x.dims[1], 1] };
    return product(step, x, matrix, chooseTile(FLOAT_TILES, out, tiling));
  },
};

function padded(outputs: number, inputs: number): [columns: number, depth: number] {
  return [pieces(outputs, WIDEST_TILE) * WIDEST_TILE, pieces(inputs, BLOCK) * BLOCK];
}

/** What the packing shaders share. */
function packing({ out, matrix }: Steps["pack"], access: "f32" | "fours", counts?: Launch["counts"]) {
  const [columns, depth] = matrix.dims;
  return {
    writes: { out: ["u32", out] },
    reads: { x: [access, matrix] },
    axes: { xStrides: matrix.strides },
    counts: { columns, depth, ...counts },
  } satisfies Partial<Launch>;
}

function blocks(kind: "int8" | "half"): Packing {
  const CELLS = kind === "int8" ? 2 : 4;
  const header = kind === "int8" ? "requires packed_4x8_integer_dot_product;" : "enable f16;";
  const shader = (file: string) => ({ header, files: ["blocks", `blocks-${kind}`, file], constants: { CELLS } });
  const blocksIn = ([columns, depth]: number[]): number => (columns * depth) / BLOCK;
  return {
    size: (outputs, inputs) => blocksIn(padded(outputs, inputs)) * (4 * CELLS + 1),
    pack(step) {
      const [columns, depth] = padded(step.matrix.dims[0], step.matrix.dims[1]);
      return each(depth / BLOCK, columns, 2 * BLOCK, { ...shader("blocks-pack"), ...packing(step, "fours") });
    },
    linear(step, tiling) {
      const { out, x, packed } = step;
      const sizes = padded(out.dims[1], x.dims[1]);
      const scales = { ...packed, offset: packed.offset + blocksIn(sizes) * 4 * CELLS };
      return tiled(
        step,
        chooseTile(BLOCK_TILES[kind], out, tiling),
        { depth: x.dims[1] },
        {
          ...shader("blocks-product"),
          reads: { x: [accessFor([x]), x], matrix: ["vec4u", packed], scales: ["f32", scales] },
          counts: { packedColumns: sizes[0] },
        },
      );
    },
  };
}

function units({ unit, subgroupSize }: Extract<Path, { kind: "matrix units" }>): Packing {
  const { type, M, N, K } = unit;
  const PER_WORD = type === "f16" ? 2 : 1;
  const header = [
    type === "f16" ? "enable f16;" : "",
    "enable chromium_experimental_subgroup_matrix;",
    // Our branches are on the subgroup's number, which the compiler takes to differ within a subgroup.
    "diagnostic(off, chromium.subgroup_matrix_uniformity);",
    `alias Unit = ${type};`,
  ].join(" ");
  /** Each subgroup has `down` × `across` fragments. */
  const tileOf = (down: number, across: number): Tile => ({
    ROWS: down * M,
    COLUMNS: SUBGROUPS * across * N,
    FRAGMENTS_DOWN: down,
    FRAGMENTS_ACROSS: across,
  });
  const tiles = { small: tileOf(4, 2), medium: tileOf(4, 4), large: tileOf(8, 2) };
  return {
    size(outputs, inputs) {
      const [columns, depth] = padded(outputs, inputs);
      return columns * (depth / PER_WORD + 1);
    },
    pack(step) {
      const [columns, packedDepth] = padded(step.matrix.dims[0], step.matrix.dims[1]);
      const own = { files: ["units-pack"], constants: { N, K, PER_WORD } };
      return each(1, columns, 3 * packedDepth, { ...own, ...packing(step, "f32", { packedDepth }) });
    },
    linear(step, tiling) {
      const { out, x, packed } = step;
      const [columns, packedDepth] = padded(out.dims[1], x.dims[1]);
      const scales = { ...packed, offset: (columns * packedDepth) / PER_WORD };
      return tiled(
        step,
        chooseTile(tiles, out, tiling),
        { depth: x.dims[1], neighbours: true },
        {
          header,
          files: ["units-product"],
          constants: { M, N, K, SUBGROUPS, THREADS: SUBGROUPS * subgroupSize },
          reads: { x: [accessFor([x]), x], matrix: ["Unit", packed], scales: ["aligned", scales] },
          counts: { packedDepth },
        },
      );
    },
  };
}

export function packingOf(path: Path): Packing {
  if (path.kind === "matrix units") return units(path);
  return path.kind === "core" ? FLOATS : blocks(path.kind);
}
