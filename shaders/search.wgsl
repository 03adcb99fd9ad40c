// Row sums from sorted columns, for coordinates args.x up to args.y, a thread for each head.
//
// A term is |g|, and g is linear in the tail's z and t. Between two sign changes of g the terms add up from prefix
// sums, so a head only searches for those changes: one for a distance, and up to three for TransMS.

@group(0) @binding(5) var<storage> keys: array<f32>;
@group(0) @binding(6) var<storage> prefixes: array<vec4f>;

fn g(head: Head, z: f32) -> f32 {
  if (BENT) { return head.a * bend(head.c * z) + (head.b * z + head.c); }
  return head.a - z;
}

// The sums of z, of t and of 1 over the keys before `place`, without the column's first.
fn prefixAt(column: Column, place: u32, relation: u32, c: f32) -> vec3f {
  let block = place / BLOCK;
  var sum = vec3f(0.0, 0.0, f32(place - 1u));
  for (var i = max(1u, block * BLOCK); i < place; i++) {
    let z = keys[column.keys + i];
    sum.x += z;
    if (BENT) { sum.y += bend(c * z); }
  }
  var entries = column.prefix;
  for (var shift = 0u; (block >> shift) > 0u; shift += FAN_BITS) {
    let entry = prefixes[entries + (block >> shift)];
    sum += vec3f(entry.x, select(entry.y, entry.z, relation == 1u), 0.0);
    entries += (column.blocks >> shift) + 1u;
  }
  return sum;
}

// The sum of terms over a stretch where g keeps its sign.
fn stretch(head: Head, sums: vec3f) -> f32 {
  if (BENT) { return abs(head.a * sums.y + (head.b * sums.x + head.c * sums.z)); }
  if (PRODUCT) { return head.a * sums.x; }
  return abs(head.a * sums.z - sums.x);
}

// The first inner key past the sign change between `low` and `high`, where g is monotone.
fn signChange(column: Column, head: Head, low: f32, high: f32, positiveFirst: bool) -> u32 {
  var first = 1u;
  var end = column.count - 1u;
  while (first < end) {
    let middle = (first + end) / 2u;
    let z = keys[column.keys + middle];
    if (z <= low || (z < high && (g(head, z) > 0.0) == positiveFirst)) { first = middle + 1u; } else { end = middle; }
  }
  return first;
}

// TransMS's g turns at ±z, where sech²(c z) = -b / (a c). Gives `reach` if it does not turn before that.
fn turningPoint(head: Head, reach: f32) -> f32 {
  let slope = head.a * head.c;
  if (abs(head.b) >= abs(slope) || (head.b > 0.0) == (slope > 0.0)) { return reach; }
  let w = max(-head.b / slope, 1e-30);
  let angle = log((1.0 + sqrt(max(1.0 - w, 0.0))) * inverseSqrt(w));
  if (angle >= abs(head.c) * reach) { return reach; }
  return angle / abs(head.c);
}

// The sum of terms over all keys but the first and the last.
fn innerSum(column: Column, head: Head, relation: u32, ends: vec2f) -> f32 {
  var turn = max(abs(ends.x), abs(ends.y));
  if (BENT) { turn = turningPoint(head, turn); }
  var sum = 0.0;
  var before = vec3f();
  var low = ends.x;
  var positive = g(head, low) > 0.0;
  for (var piece = select(2u, 0u, BENT); !PRODUCT && piece < 3u; piece++) {
    let high = select(clamp(select(-turn, turn, piece == 1u), low, ends.y), ends.y, piece == 2u);
    if (high > low && (g(head, high) > 0.0) != positive) {
      let upTo = prefixAt(column, signChange(column, head, low, high, positive), relation, head.c);
      sum += stretch(head, upTo - before);
      before = upTo;
      positive = !positive;
    }
    low = high;
  }
  return sum + stretch(head, prefixAt(column, column.count - 1u, relation, head.c) - before);
}

// An outlier's link to itself would drown its other links if it were added and then taken off. Outliers sort to the
// ends, so the ends are kept out of the prefix sums and added only if they are not the head itself.
fn columnSum(column: Column, head: Head, relation: u32, holdsHead: bool) -> f32 {
  let ends = vec2f(keys[column.keys], keys[column.keys + column.count - 1u]);
  let isFirst = holdsHead && (head.z == ends.x || column.count == 1u);
  let isLast = holdsHead && !isFirst && head.z == ends.y;
  var sum = 0.0;
  if (column.count > 2u) { sum = innerSum(column, head, relation, ends); }
  if (!isFirst) { sum += term(head.a, head.b, ends.x, head.c); }
  if (!isLast && column.count > 1u) { sum += term(head.a, head.b, ends.y, head.c); }
  if (holdsHead && !isFirst && !isLast) { sum -= term(head.a, head.b, head.z, head.c); }
  return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let index = share.group * LANES + lane;
  if (index >= task.heads.count) { return; }

  let post = headOf(task.heads, index, task.dim);
  let holdsHead = task.role == OWN && task.heads.first == task.tails.first;
  var terms = vec2f();
  for (var k = dispatch.args.x; k < min(task.dim, dispatch.args.y); k++) {
    for (var relation = 0u; relation < 2u; relation++) {
      let column = columnOf(task.tails, k * COLUMNS_A_COORDINATE + relation % COLUMNS_A_COORDINATE);
      terms[relation] += columnSum(column, headAt(post, relation, k), relation, holdsHead);
    }
  }
  addSums(task, index, terms);
}
