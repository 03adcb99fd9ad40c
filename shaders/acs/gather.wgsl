// Adds up the partial sums that a tiled kernel left, a thread for each head.

@group(0) @binding(5) var<storage> partials: array<vec2f>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let head = share.group * LANES + lane;
  if (head >= task.heads.count) { return; }

  // Subtotals keep thousands of like numbers from all rounding the same way.
  let spans = ceilDiv(task.tails.count, task.span);
  var sum = vec2f();
  for (var first = 0u; first < spans; first += 64u) {
    var subtotal = vec2f();
    for (var span = first; span < min(spans, first + 64u); span++) {
      subtotal += partials[task.partial + span * task.heads.count + head];
    }
    sum += subtotal;
  }
  addSums(task, head, sum);
}
