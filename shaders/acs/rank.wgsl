// Turns each head's heaps into its results, from the last place up: args.w places, after args.z that are done.

// All heads' indices, then all heads' scores.
@group(0) @binding(5) var<storage, read_write> results: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let head = share.group * LANES + lane;
  if (head >= task.heads.count) { return; }

  let k = dispatch.args.x;
  let heap = heapOf(task, head, 0u);
  for (var index = 1u; dispatch.args.z == 0u && index < dispatch.args.y; index++) {
    for (var place = 0u; place < k; place++) {
      let entry = entryAt(heapOf(task, head, index), place);
      if (beats(entry, entryAt(heap, 0u))) { replaceWorst(heap, k, entry); }
    }
  }
  for (var done = dispatch.args.z; done < min(k, dispatch.args.z + dispatch.args.w); done++) {
    let place = k - 1u - done;
    let worst = entryAt(heap, 0u);
    results[head * k + place] = ~worst.y;
    results[(task.heads.count + head) * k + place] = bitcast<u32>(scoreOf(worst));
    replaceWorst(heap, place, entryAt(heap, place));
  }
}
