// x × packedᵀ, a block at a time. `x` is narrowed on its way into workgroup memory, which saves a dispatch and a pass
// over memory. The first ROWS threads do that, while the others bring the weights.

const THREADS = DOWN * ACROSS;

// The rows of `x`, and then the columns.
const LINES = ROWS + COLUMNS;
var<workgroup> cells: array<vec4u, CELLS * LINES>;
var<workgroup> lineScales: array<f32, LINES>;

fn staged(line: u32) -> Block {
  var block: Block;
  for (var i = 0u; i < CELLS; i++) { block.cells[i] = cells[i * LINES + line]; }
  block.scale = lineScales[line];
  return block;
}

fn fetched(tile: Tile, block: u32, line: u32) -> Block {
  if (line < ROWS) {
    let row = tile.row + line;
    return blockOf(row * args.depth + block * BLOCK, 1u, select(0u, args.depth - block * BLOCK, row < args.rows));
  }
  let column = tile.column + line - ROWS;
  var weights: Block;
  for (var i = 0u; i < CELLS; i++) { weights.cells[i] = matrix((block * CELLS + i) * args.packedColumns + column); }
  weights.scale = scales(block * args.packedColumns + column);
  return weights;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = tileOf(args.first + id.x);
  let row = thread / ACROSS;
  let column = thread % ACROSS;
  var sums: array<array<f32, 4u * QUADS_EACH>, ROWS_EACH>;

  for (var block = 0u; block < pieces(args.depth, BLOCK); block++) {
    for (var line = thread; line < LINES; line += THREADS) {
      let own = fetched(tile, block, line);
      for (var i = 0u; i < CELLS; i++) { cells[i * LINES + line] = own.cells[i]; }
      lineScales[line] = own.scale;
    }
    workgroupBarrier();
    var left: array<Block, ROWS_EACH>;
    for (var i = 0u; i < ROWS_EACH; i++) { left[i] = staged(row + i * DOWN); }
    for (var j = 0u; j < 4u * QUADS_EACH; j++) {
      let right = staged(ROWS + column + j * ACROSS);
      for (var i = 0u; i < ROWS_EACH; i++) {
        sums[i][j] = fma(dotOfCells(left[i].cells, right.cells) * right.scale, left[i].scale, sums[i][j]);
      }
    }
    workgroupBarrier();
  }

  for (var i = 0u; i < ROWS_EACH; i++) {
    for (var j = 0u; j < QUADS_EACH; j++) {
      let four = vec4f(sums[i][4u * j], sums[i][4u * j + 1u], sums[i][4u * j + 2u], sums[i][4u * j + 3u]);
      finish(tile, row + i * DOWN, column + 4u * j * ACROSS, ACROSS, four);
    }
  }
}
