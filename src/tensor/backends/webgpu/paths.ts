// The ways in which a GPU can multiply by a packed matrix. All other kernels are float32 and core WGSL on every path.
import type { Features, MatrixUnit } from "../../../device/webgpu/protocol.js";
import type { Precision } from "../../program.js";

export const TILES = ["small", "medium", "large"] as const;
export type TileSize = (typeof TILES)[number];

/** A workgroup on matrix units has this many subgroups. */
export const SUBGROUPS = 4;

export type Path = { precision: Precision; tile: TileSize } & (
  | { kind: "core" | "int8" | "half" }
  | { kind: "matrix units"; unit: MatrixUnit; subgroupSize: number }
);

export function nameOfPath({ kind, tile }: Path): string {
  return `${kind}, ${tile} tiles`;
}

export function isExperimental({ kind }: Path): boolean {
  return kind === "half" || kind === "matrix units";
}

/** The largest of those that our tiles can hold in 16 KB. Apple's units have float32 sums only for float32 numbers. */
function bestUnit(units: readonly MatrixUnit[]): MatrixUnit | undefined {
  const rank = ({ type, M, N, K }: MatrixUnit): number => (type === "f16" ? 2 ** 20 : 0) + M * N * K;
  const fits = ({ type, M, N, K }: MatrixUnit): boolean =>
    (type === "f16" ? [8, 16] : [8]).includes(M) && [8, 16].includes(N) && [8, 16, 32].includes(K);
  return units.filter(fits).sort((a, b) => rank(b) - rank(a))[0];
}

/** Each path with each size of tile, the core path first. */
export function offeredPaths({ dotProducts, half, units, subgroupSize }: Features): Path[] {
  const unit = subgroupSize >= 8 && SUBGROUPS * subgroupSize <= 256 ? bestUnit(units) : undefined;
  const precision = unit?.type === "f16" ? "float16" : "float32";
  const kinds = [
    { kind: "core", precision: "float32" } as const,
    dotProducts && ({ kind: "int8", precision: "int8" } as const),
    half && ({ kind: "half", precision: "float16" } as const),
    unit && ({ kind: "matrix units", precision, unit, subgroupSize } as const),
  ];
  return kinds.flatMap((kind) => (kind ? TILES.map((tile) => ({ ...kind, tile })) : []));
}
