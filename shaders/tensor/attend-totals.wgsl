// The way back begins with three numbers for each query and head: its highest score, the inverse of its softmax's sum,
// and the weighted mean of its weights' gradients.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(args.first + id.x);
  let span = spanOf(task.z, task.x);
  var softmax = softmaxStart();
  var weighted = 0.0;

  for (var key = 0; key < span.keys; key += TILE) {
    let corner = Corner(i32(task.y), key);
    if (!meets(span, corner)) { continue; }
    let found = scoresOf(span, corner, thread);
    share(found.scores, found.dropout * products(DY, VALUES, false, span, corner, thread), thread);
    if (thread < TILE) {
      softmax = advance(softmax, i32(thread));
      weighted *= softmax.fade;
      for (var other = 0; other < TILE; other++) { weighted += softmax.weights[other]; }
    }
  }
  let place = i32(task.y + thread);
  if (thread < TILE && place < span.queries) {
    set_out(4u * queryHead(span, place), 1u, 4u, vec4f(softmax.highest, 1.0 / softmax.sum, weighted / softmax.sum, 0.0));
  }
}
