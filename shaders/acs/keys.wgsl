// The sort's first pass: a thread lowers one block of a column and sorts it in registers.

@group(0) @binding(4) var<storage, read_write> keys: array<vec4f>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  // Neighbouring threads take the same posts, so together they read whole rows.
  let columns = task.dim * COLUMNS_A_COORDINATE;
  let index = (share.group * LANES + lane) % columns;
  let block = (share.group * LANES + lane) / columns;
  let column = columnOf(task.tails, index);
  if (block >= column.blocks) { return; }

  var run: array<f32, BLOCK>;
  for (var i = 0u; i < BLOCK; i++) {
    run[i] = PAST_ALL;
    if (block * BLOCK + i < column.count) {
      let tail = tailOf(task.tails, block * BLOCK + i, task.dim);
      run[i] = tailZ(tail, index % COLUMNS_A_COORDINATE, index / COLUMNS_A_COORDINATE);
    }
  }
  // Odd-even transposition: BLOCK rounds sort BLOCK keys.
  for (var round = 0u; round < BLOCK; round++) {
    for (var i = 0u; i < BLOCK - 1u; i++) {
      if (i % 2u == round % 2u) {
        let low = min(run[i], run[i + 1u]);
        run[i + 1u] = max(run[i], run[i + 1u]);
        run[i] = low;
      }
    }
  }
  let at = column.keys / 4u + 2u * block;
  keys[at] = vec4f(run[0], run[1], run[2], run[3]);
  keys[at + 1u] = vec4f(run[4], run[5], run[6], run[7]);
}
