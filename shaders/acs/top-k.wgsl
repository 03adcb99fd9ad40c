// Offers tails to the heaps while their scores are still in registers. A thread has one heap, and takes one span of
// the tails from args.z on.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let head = (share.group * LANES + lane) % task.heads.count;
  let index = (share.group * LANES + lane) / task.heads.count;
  if (index >= dispatch.args.y) { return; }

  let heap = heapOf(task, head, index);
  let start = dispatch.args.z + index * task.span;
  let end = min(task.tails.count, start + task.span);
  // A heap meets its tails in rising order, so a later one must beat the bar outright.
  var bar = scoreOf(entryAt(heap, 0u));
  for (var first = start; first < end; first += PANEL) {
    var scores = panelScores(task, head, first / PANEL);
    var best = scores[0];
    for (var i = 1u; i < PANEL; i++) { best = max(best, scores[i]); }
    if (best <= bar) { continue; }
    for (var i = 0u; i < PANEL; i++) {
      if (scores[i] > bar && first + i < end) {
        replaceWorst(heap, dispatch.args.x, entryOf(scores[i], task.tails.first + first + i));
        bar = scoreOf(entryAt(heap, 0u));
      }
    }
  }
}
