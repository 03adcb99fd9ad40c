// Each key's sum over its own column, a thread for each key. Where the heads are the tails, this does their searches in
// sorted order, in which neighbours read the same memory. look-up.wgsl then fetches each head's result.

@group(0) @binding(4) var<storage, read_write> keySums: array<f32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let index = (share.group * LANES + lane) / task.tails.count;
  if (index >= task.dim * COLUMNS_A_COORDINATE) { return; }

  let column = columnOf(task.tails, index);
  let at = column.keys + (share.group * LANES + lane) % task.tails.count;
  var sum = 0.0;
  for (var relation = index % COLUMNS_A_COORDINATE; relation < 2u; relation += COLUMNS_A_COORDINATE) {
    let head = headWithZ(keys[at / 4u][at % 4u], postOf(task.heads, 0u, task.dim), relation, index / COLUMNS_A_COORDINATE);
    sum += columnSum(column, head, relation, true);
  }
  keySums[at] = sum;
}
