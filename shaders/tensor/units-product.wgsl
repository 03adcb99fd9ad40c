// x × packedᵀ on matrix units, with sums in float32. The subgroups share the rows of `x` through workgroup memory, and
// each reads its own columns' fragments straight from the packed matrix.
//
// A row is scaled by the peak of its first 32 numbers, so that small gradients keep their digits at no cost of a second
// reading. If a later number would then overflow, the tile is done again, and only that row's scale changes.

alias Left = subgroup_matrix_left<Unit, K, M>;
alias Right = subgroup_matrix_right<Unit, N, K>;
alias Sums = subgroup_matrix_result<f32, N, M>;

const STAGE = 32u;
// The padding puts the rows of a fragment in different banks, and keeps each at a multiple of 16 bytes.
const PITCH = STAGE + 8u;
const LOADS = ROWS * STAGE / 4u / THREADS;
const ROWS_A_LOAD = THREADS / 8u;

var<workgroup> staged: array<Unit, ROWS * PITCH>;
var<workgroup> results: array<f32, SUBGROUPS * M * N>;
var<workgroup> peaks: array<atomic<u32>, ROWS>;
var<workgroup> overflowed: atomic<u32>;

fn load(tile: Tile, start: u32, thread: u32) -> array<vec4f, LOADS> {
  var loaded: array<vec4f, LOADS>;
  let at = start + thread % 8u * 4u;
  for (var i = 0u; i < LOADS; i++) {
    let row = tile.row + i * ROWS_A_LOAD + thread / 8u;
    loaded[i] = x(row * args.depth + at, 1u, select(0u, remaining(args.depth, at), row < args.rows));
  }
  return loaded;
}

fn stage(numbers: vec4f, factor: f32, row: u32, thread: u32) {
  let scaled = numbers * factor;
  if (peakBits(scaled) >= bitcast<u32>(32768.0f)) {
    atomicMax(&peaks[row], peakBits(numbers));
    atomicStore(&overflowed, 1u);
  }
  let narrow = vec4<Unit>(clamp(scaled, vec4f(-32768.0), vec4f(32768.0)));
  for (var i = 0u; i < 4u; i++) { staged[row * PITCH + thread % 8u * 4u + i] = narrow[i]; }
}

// The results of one fragment of each subgroup, four neighbours for each thread.
fn finishFragments(tile: Tile, down: u32, across: u32, thread: u32) {
  for (var at = 4u * thread; at < SUBGROUPS * M * N; at += 4u * THREADS) {
    let row = down * M + at / N % M;
    let column = (at / (M * N) * FRAGMENTS_ACROSS + across) * N + at % N;
    let sums = vec4f(results[at], results[at + 1u], results[at + 2u], results[at + 3u]);
    finish(tile, row, column, 1u, sums * scales(tile.column + column, 1u, 4u) * powerBelow(atomicLoad(&peaks[row])));
  }
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(local_invocation_index) thread: u32,
  @builtin(subgroup_id) subgroup: u32,
) {
  let tile = tileOf(args.first + id.x);
  let firstColumn = tile.column + subgroup * FRAGMENTS_ACROSS * N;
  // A driver may choose smaller subgroups than its largest. The extra ones only load.
  let multiplies = subgroup < SUBGROUPS;
  var sums: array<array<Sums, FRAGMENTS_ACROSS>, FRAGMENTS_DOWN>;

  var loaded = load(tile, 0u, thread);
  for (var i = 0u; i < LOADS; i++) { atomicMax(&peaks[i * ROWS_A_LOAD + thread / 8u], peakBits(loaded[i])); }
  workgroupBarrier();

  for (var attempt = 0u; attempt < 2u; attempt++) {
    var factors: array<f32, LOADS>;
    for (var i = 0u; i < LOADS; i++) {
      factors[i] = inverseOf(powerBelow(atomicLoad(&peaks[i * ROWS_A_LOAD + thread / 8u])));
    }
    for (var i = 0u; i < FRAGMENTS_DOWN; i++) {
      for (var j = 0u; j < FRAGMENTS_ACROSS; j++) { sums[i][j] = Sums(); }
    }
    for (var start = 0u; start < args.depth; start += STAGE) {
      workgroupBarrier();
      for (var i = 0u; i < LOADS; i++) { stage(loaded[i], factors[i], i * ROWS_A_LOAD + thread / 8u, thread); }
      workgroupBarrier();
      loaded = load(tile, start + STAGE, thread);
      if (multiplies) {
        for (var k = 0u; k < STAGE / K; k++) {
          var right: array<Right, FRAGMENTS_ACROSS>;
          for (var j = 0u; j < FRAGMENTS_ACROSS; j++) {
            let at = (firstColumn + j * N) * args.packedDepth + (start + k * K) * N;
            right[j] = subgroupMatrixLoad<Right, col_major>(&matrix_data, at, K);
          }
          for (var i = 0u; i < FRAGMENTS_DOWN; i++) {
            let left = subgroupMatrixLoad<Left, row_major>(&staged, i * M * PITCH + k * K, PITCH);
            for (var j = 0u; j < FRAGMENTS_ACROSS; j++) {
              sums[i][j] = subgroupMatrixMultiplyAccumulate(left, right[j], sums[i][j]);
            }
          }
        }
      }
    }
    if (workgroupUniformLoad(&overflowed) == 0u) { break; }
    loaded = load(tile, 0u, thread);
  }

  // Only the inner loops need unrolling to keep the sums in registers, so the long finish is compiled once.
  for (var fragment = 0u; fragment < FRAGMENTS_DOWN * FRAGMENTS_ACROSS; fragment++) {
    for (var i = 0u; i < FRAGMENTS_DOWN; i++) {
      for (var j = 0u; j < FRAGMENTS_ACROSS; j++) {
        if (multiplies && fragment == i * FRAGMENTS_ACROSS + j) {
          subgroupMatrixStore<row_major>(&results, subgroup * M * N, sums[i][j], N);
        }
      }
    }
    workgroupBarrier();
    finishFragments(tile, fragment / FRAGMENTS_ACROSS, fragment % FRAGMENTS_ACROSS, thread);
    workgroupBarrier();
  }
}
