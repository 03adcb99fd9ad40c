// What all products share: a workgroup makes ROWS × COLUMNS of the result, and finishes them while they are in registers.

struct Tile {
  row: u32,
  column: u32,
  stack: u32,
  // Of the depth, where that is cut up. Each part has a result of its own.
  part: u32,
}

// Neighbouring workgroups share their rows, which then stay in the cache.
fn tileOf(group: u32) -> Tile {
  let across = pieces(args.columns, COLUMNS);
  let down = pieces(args.rows, ROWS);
  let plane = group / across / down;
  return Tile(group / across % down * ROWS, group % across * COLUMNS, plane % args.stacks, plane / args.stacks);
}

// Adds the bias and the addend to four sums whose columns lie `apart`, applies GELU, and stores them.
fn finish(tile: Tile, rowInTile: u32, columnInTile: u32, apart: u32, sums: vec4f) {
  let row = tile.row + rowInTile;
  let column = tile.column + columnInTile;
  let count = select(0u, pieces(remaining(args.columns, column), apart), row < args.rows);
  var result = sums;
  if (has_addend() && tile.part == 0u) {
    let strides = args.addendStrides;
    result += addend(dot(vec3u(tile.stack, row, column), strides.yzw), apart * strides.w, count);
  }
  if (has_bias()) { result += bias(column, apart, count); }
  if (args.gelu != 0u) { result = gelu(result); }
  set_out(((tile.part * args.stacks + tile.stack) * args.rows + row) * args.columns + column, apart, count, result);
}
