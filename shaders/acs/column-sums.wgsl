// A head's sum of terms over a sorted column.
//
// A term is |g|, and g is linear in the tail's z and t. Between two sign changes of g the terms add up from prefix
// sums, so a head only searches for those changes: one for a distance, and up to three for TransMS.

@group(0) @binding(5) var<storage> keys: array<vec4f>;
@group(0) @binding(6) var<storage> prefixes: array<vec4f>;

fn g(head: Head, z: f32) -> f32 {
  if (BENT) { return head.a * bend(head.c * z) + (head.b * z + head.c); }
  return head.a - z;
}

// The sums of z, of t and of 1 over the inner keys before a block: all but the column's first and last.
fn sumsBefore(column: Column, block: u32, relation: u32) -> vec3f {
  var sums = vec3f(0.0, 0.0, f32(clamp(block * BLOCK, 1u, column.count - 1u) - 1u));
  var entries = column.prefix;
  for (var shift = 0u; (block >> shift) > 0u; shift += FAN_BITS) {
    let entry = prefixes[entries + (block >> shift)];
    sums += vec3f(entry.x, select(entry.y, entry.z, relation == 1u), 0.0);
    entries += (column.blocks >> shift) + 1u;
  }
  return sums;
}

// The sum of terms over a stretch where g keeps its sign.
fn stretch(head: Head, sums: vec3f) -> f32 {
  if (BENT) { return abs(head.a * sums.y + (head.b * sums.x + head.c * sums.z)); }
  if (PRODUCT) { return head.a * sums.x; }
  return abs(head.a * sums.z - sums.x);
}

// A range of z over which g is monotone and changes sign.
struct Crossing {
  low: f32,
  high: f32,
  positiveFirst: bool,
}

fn isBefore(head: Head, crossing: Crossing, z: f32) -> bool {
  return (z <= crossing.low) | ((z < crossing.high) & ((g(head, z) > 0.0) == crossing.positiveFirst));
}

// The sums over the inner keys before the sign change. Searching the blocks' first keys keeps to half the memory.
fn sumsUpTo(column: Column, head: Head, relation: u32, crossing: Crossing) -> vec3f {
  var block = 0u;
  for (var size = column.blocks; size > 1u; size -= size / 2u) {
    block += select(0u, size / 2u, isBefore(head, crossing, prefixes[column.prefix + block + size / 2u].w));
  }
  var sums = vec3f();
  for (var half = 0u; half < 2u; half++) {
    let four = keys[column.keys / 4u + 2u * block + half];
    for (var i = 0u; i < 4u; i++) {
      let z = four[i];
      if (isInner(column, block * BLOCK + 4u * half + i) && isBefore(head, crossing, z)) {
        sums += vec3f(z, select(0.0, bend(head.c * z), BENT), 1.0);
      }
    }
  }
  return sums + sumsBefore(column, block, relation);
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
      let upTo = sumsUpTo(column, head, relation, Crossing(low, high, positive));
      sum += stretch(head, upTo - before);
      before = upTo;
      positive = !positive;
    }
    low = high;
  }
  return sum + stretch(head, sumsBefore(column, column.blocks, relation) - before);
}

// An outlier's link to itself would drown its other links if it were added and then taken off. Outliers sort to the
// ends, so the ends are kept out of the prefix sums and added only if they are not the head itself.
fn columnSum(column: Column, head: Head, relation: u32, holdsHead: bool) -> f32 {
  let last = column.keys + column.count - 1u;
  let ends = vec2f(keys[column.keys / 4u].x, keys[last / 4u][last % 4u]);
  let isFirst = holdsHead && (head.z == ends.x || column.count == 1u);
  let isLast = holdsHead && !isFirst && head.z == ends.y;
  var sum = 0.0;
  if (column.count > 2u) { sum = innerSum(column, head, relation, ends); }
  if (!isFirst) { sum += term(head.a, head.b, ends.x, head.c); }
  if (!isLast && column.count > 1u) { sum += term(head.a, head.b, ends.y, head.c); }
  if (holdsHead && !isFirst && !isLast) { sum -= term(head.a, head.b, head.z, head.c); }
  return sum;
}
