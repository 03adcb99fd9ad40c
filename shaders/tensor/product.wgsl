// a × b in float32 and core WGSL. Both go through workgroup memory in cells of four numbers along the depth. A thread
// keeps ROWS_EACH × 4 QUADS_EACH sums in registers, and each sum runs in the depth's order, whatever the tile.

const THREADS = DOWN * ACROSS;
const CELLS = 4u;
const A_LOADS = ROWS * CELLS / THREADS;
const B_LOADS = COLUMNS * CELLS / THREADS;

var<workgroup> aCells: array<vec4f, ROWS * CELLS>;
var<workgroup> bCells: array<vec4f, COLUMNS * CELLS>;

// The XOR spreads the cells of one line over the banks, with no padding.
fn slot(line: u32, cell: u32, lines: u32) -> u32 {
  return cell * lines + (line ^ (2u * cell));
}

// The line and the cell that a load takes. Neighbouring threads read neighbours in memory, whichever way it lies.
fn assigned(load: u32, lines: u32, alongDepth: bool) -> vec2u {
  return select(vec2u(load % lines, load / lines), vec2u(load / CELLS, load % CELLS), alongDepth);
}

struct Loaded {
  a: array<vec4f, A_LOADS>,
  b: array<vec4f, B_LOADS>,
}

fn load(tile: Tile, start: u32, end: u32, thread: u32) -> Loaded {
  var loaded: Loaded;
  for (var i = 0u; i < A_LOADS; i++) {
    let own = assigned(i * THREADS + thread, ROWS, A_ALONG_DEPTH);
    let place = vec3u(tile.stack, tile.row + own.x, start + 4u * own.y);
    let count = select(0u, remaining(end, place.z), place.y < args.rows);
    loaded.a[i] = a(dot(place, args.aStrides.yzw), args.aStrides.w, count);
  }
  for (var i = 0u; i < B_LOADS; i++) {
    let own = assigned(i * THREADS + thread, COLUMNS, B_ALONG_DEPTH);
    let place = vec3u(tile.stack, tile.column + own.x, start + 4u * own.y);
    let count = select(0u, remaining(end, place.z), place.y < args.columns);
    loaded.b[i] = b(dot(place, args.bStrides.yzw), args.bStrides.w, count);
  }
  return loaded;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = tileOf(args.first + id.x);
  let start = tile.part * args.partDepth;
  let end = min(args.depth, start + args.partDepth);
  let row = thread / ACROSS;
  let column = thread % ACROSS;
  var sums: array<array<vec4f, QUADS_EACH>, ROWS_EACH>;

  var loaded = load(tile, start, end, thread);
  for (var at = start; at < end; at += 4u * CELLS) {
    for (var i = 0u; i < A_LOADS; i++) {
      let own = assigned(i * THREADS + thread, ROWS, A_ALONG_DEPTH);
      aCells[slot(own.x, own.y, ROWS)] = loaded.a[i];
    }
    for (var i = 0u; i < B_LOADS; i++) {
      let own = assigned(i * THREADS + thread, COLUMNS, B_ALONG_DEPTH);
      bCells[slot(own.x, own.y, COLUMNS)] = loaded.b[i];
    }
    workgroupBarrier();
    // The next cells are on their way while these are multiplied.
    loaded = load(tile, at + 4u * CELLS, end, thread);
    for (var cell = 0u; cell < CELLS; cell++) {
      var right: array<mat4x4f, QUADS_EACH>;
      for (var j = 0u; j < QUADS_EACH; j++) {
        let own = column + 4u * j * ACROSS;
        right[j] = transpose(mat4x4f(
          bCells[slot(own, cell, COLUMNS)],
          bCells[slot(own + ACROSS, cell, COLUMNS)],
          bCells[slot(own + 2u * ACROSS, cell, COLUMNS)],
          bCells[slot(own + 3u * ACROSS, cell, COLUMNS)],
        ));
      }
      for (var i = 0u; i < ROWS_EACH; i++) {
        let left = aCells[slot(row + i * DOWN, cell, ROWS)];
        for (var j = 0u; j < QUADS_EACH; j++) {
          let firstHalf = fma(left.yyyy, right[j][1], fma(left.xxxx, right[j][0], sums[i][j]));
          sums[i][j] = fma(left.wwww, right[j][3], fma(left.zzzz, right[j][2], firstHalf));
        }
      }
    }
    workgroupBarrier();
  }

  for (var i = 0u; i < ROWS_EACH; i++) {
    for (var j = 0u; j < QUADS_EACH; j++) { finish(tile, row + i * DOWN, column + 4u * j * ACROSS, ACROSS, sums[i][j]); }
  }
}
