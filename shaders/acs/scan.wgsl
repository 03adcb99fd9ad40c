// Builds level args.x of the prefix sums of z, and for TransMS of t under both relations. A thread scans one group of
// FAN entries and hands its total to the next level, so workgroups never wait for each other.

@group(0) @binding(4) var<storage, read_write> prefixes: array<vec4f>;
@group(0) @binding(5) var<storage> keys: array<vec4f>;

fn blockSum(column: Column, block: u32, c: vec2f) -> vec4f {
  var sum = vec4f();
  for (var half = 0u; half < 2u; half++) {
    let four = keys[column.keys / 4u + 2u * block + half];
    for (var i = 0u; i < 4u; i++) {
      let z = select(0.0, four[i], isInner(column, block * BLOCK + 4u * half + i));
      sum.x += z;
      if (BENT) { sum += vec4f(0.0, bend(c.x * z), bend(c.y * z), 0.0); }
    }
  }
  return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let level = dispatch.args.x;
  let last = ceilDiv(task.tails.count, BLOCK) >> (FAN_BITS * level);
  let groups = last / FAN + 1u;
  let index = (share.group * LANES + lane) / groups;
  let group = (share.group * LANES + lane) % groups;
  if (index >= task.dim * COLUMNS_A_COORDINATE) { return; }

  let column = columnOf(task.tails, index);
  let graph = postOf(task.tails, 0u, task.dim);
  var c = vec2f();
  if (BENT) { c = vec2f(tailC(graph, 0u, index), tailC(graph, 1u, index)); }
  let entries = column.prefix + entriesBelow(column.blocks, level);
  var sum = vec4f();
  for (var j = group * FAN; j < min(last + 1u, (group + 1u) * FAN); j++) {
    var own = vec4f();
    var firstKey = 0.0;
    if (level > 0u) {
      own = prefixes[entries + j];
    } else if (j < last) {
      own = blockSum(column, j, c);
      firstKey = keys[column.keys / 4u + 2u * j].x;
    }
    prefixes[entries + j] = vec4f(sum.xyz, firstKey);
    sum += own;
  }
  if (groups > 1u) { prefixes[entries + last + 1u + group] = sum; }
}
