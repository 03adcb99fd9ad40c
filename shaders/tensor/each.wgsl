// Calls `visit` for each entry of a matrix, a thread for each.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (args.first + id.x) * THREADS + thread;
  if (at < args.rows * args.width) { visit(at, at / args.width, at % args.width); }
}
