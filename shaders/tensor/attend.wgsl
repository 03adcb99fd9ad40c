// A workgroup takes 16 queries past all the keys that they see.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(args.first + id.x);
  let span = spanOf(task.z, task.x);
  let row = i32(thread / 4u);
  var softmax = softmaxStart();
  var mixed: Mixed;

  for (var key = 0; key < span.keys; key += TILE) {
    let corner = Corner(i32(task.y), key);
    if (!meets(span, corner)) { continue; }
    let found = scoresOf(span, corner, thread);
    share(found.scores, found.dropout, thread);
    softmax = advance(softmax, row);
    for (var chunk = 0u; chunk < CHUNKS; chunk++) {
      workgroupBarrier();
      stage(VALUES, span, key, ASKED, TILE, chunk, thread);
      workgroupBarrier();
      mixed[chunk] *= softmax.fade;
      for (var other = 0; other < TILE; other++) {
        mixed[chunk] += stagedPart(ASKED + other, thread) * softmax.weights[other];
      }
    }
  }
  let place = i32(task.y) + row;
  if (place < span.queries) { store(mixed, 1.0 / softmax.sum, queryHead(span, place) * args.headWidth, thread); }
}
