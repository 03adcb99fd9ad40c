// The matrix of link scores. A thread takes one head and one span of tails.

@group(0) @binding(4) var<storage, read_write> matrix: array<f32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let head = (share.group * LANES + lane) % task.heads.count;
  let span = (share.group * LANES + lane) / task.heads.count;
  let end = min(task.tails.count, (span + 1u) * task.span);
  for (var first = span * task.span; first < end; first += PANEL) {
    var scores = panelScores(task, head, first / PANEL);
    for (var i = 0u; i < PANEL; i++) {
      if (first + i < end) { matrix[head * task.tails.count + first + i] = scores[i]; }
    }
  }
}
