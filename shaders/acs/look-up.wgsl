// Finds each head's own keys on coordinates args.x up to args.y, and adds the sums that search-own.wgsl left there.

@group(0) @binding(5) var<storage> keys: array<vec4f>;
@group(0) @binding(6) var<storage> prefixes: array<vec4f>;
@group(0) @binding(7) var<storage> keySums: array<f32>;

// The nearest key, since z may have been rounded another way when it was sorted.
fn placeOf(column: Column, z: f32) -> u32 {
  var block = 0u;
  for (var size = column.blocks; size > 1u; size -= size / 2u) {
    block += select(0u, size / 2u, prefixes[column.prefix + block + size / 2u].w <= z);
  }
  var place = (block + 1u) * BLOCK;
  var nearest = select(PAST_ALL, abs(prefixes[column.prefix + block + 1u].w - z), block + 1u < column.blocks);
  for (var half = 0u; half < 2u; half++) {
    let away = abs(keys[column.keys / 4u + 2u * block + half] - z);
    for (var i = 0u; i < 4u; i++) {
      place = select(place, block * BLOCK + 4u * half + i, away[i] < nearest);
      nearest = min(nearest, away[i]);
    }
  }
  return place;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let index = share.group * LANES + lane;
  if (index >= task.heads.count) { return; }

  let post = headOf(task.heads, index, task.dim);
  var sum = 0.0;
  for (var k = dispatch.args.x; k < min(task.dim, dispatch.args.y); k++) {
    for (var relation = 0u; relation < COLUMNS_A_COORDINATE; relation++) {
      let column = columnOf(task.tails, k * COLUMNS_A_COORDINATE + relation);
      sum += keySums[column.keys + placeOf(column, headAt(post, relation, k).z)];
    }
  }
  addSums(task, index, vec2f(sum, 0.0));
}
