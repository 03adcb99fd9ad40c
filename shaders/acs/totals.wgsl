// Adds up the first and third link sums of RUN heads a thread. The host adds up what is left, in float64.

@group(0) @binding(4) var<storage> sums: array<f32>;
@group(0) @binding(5) var<storage, read_write> totals: array<vec2f>;

const RUN = 128u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let heads = share.task.heads;
  let run = share.group * LANES + lane;
  if (run * RUN >= heads.count) { return; }

  // Subtotals keep like numbers from all rounding the same way.
  let end = min(heads.count, (run + 1u) * RUN);
  var sum = vec2f();
  for (var first = run * RUN; first < end; first += 8u) {
    var subtotal = vec2f();
    for (var head = first; head < min(end, first + 8u); head++) {
      subtotal += vec2f(sums[heads.out + 3u * head], sums[heads.out + 3u * head + 2u]);
    }
    sum += subtotal;
  }
  totals[share.task.partial + run] = sum;
}
