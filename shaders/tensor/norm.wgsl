@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = measure(args.first + id.x, thread);
  for (var column = 4u * thread; column < args.width; column += STRIDE) {
    let count = args.width - column;
    let shift = bias(column, 1u, select(0u, count, has_bias()));
    set_out(row.start + column, 1u, count, fma(standardised(row, column), gainAt(column), shift));
  }
}
