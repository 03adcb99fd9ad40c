// One pass of the merge sort: sorted runs of args.x keys become runs of twice that. A thread finds by bisection where
// its block of the output starts in both runs, then merges that block.

@group(0) @binding(4) var<storage, read_write> merged: array<vec4f>;
@group(0) @binding(5) var<storage> keys: array<f32>;

fn keyOr(at: u32, end: u32) -> f32 {
  return select(PAST_ALL, keys[min(at, end - 1u)], at < end);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let blocks = ceilDiv(task.tails.count, BLOCK);
  let index = (share.group * LANES + lane) / blocks;
  if (index >= task.dim * COLUMNS_A_COORDINATE) { return; }

  let width = dispatch.args.x;
  let place = (share.group * LANES + lane) % blocks * BLOCK;
  let before = place & (2u * width - 1u);
  let columnStart = task.tails.out + index * blocks * BLOCK;
  let start = columnStart + place - before;
  let middle = min(start + width, columnStart + blocks * BLOCK);
  let end = min(middle + width, columnStart + blocks * BLOCK);

  // How many of the keys before this block come from the left run.
  var low = before - min(before, end - middle);
  var high = min(before, middle - start);
  while (low < high) {
    let taken = (low + high) / 2u;
    if (keys[start + taken] <= keys[middle + before - taken - 1u]) { low = taken + 1u; } else { high = taken; }
  }

  var left = start + low;
  var right = middle + before - low;
  var next = vec2f(keyOr(left, middle), keyOr(right, end));
  var out: array<f32, BLOCK>;
  for (var i = 0u; i < BLOCK; i++) {
    let fromLeft = next.x <= next.y;
    out[i] = select(next.y, next.x, fromLeft);
    left += u32(fromLeft);
    right += u32(!fromLeft);
    let key = keyOr(select(right, left, fromLeft), select(end, middle, fromLeft));
    next = select(vec2f(next.x, key), vec2f(key, next.y), fromLeft);
  }
  let at = (columnStart + place) / 4u;
  merged[at] = vec4f(out[0], out[1], out[2], out[3]);
  merged[at + 1u] = vec4f(out[4], out[5], out[6], out[7]);
}
