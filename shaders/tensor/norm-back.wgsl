fn slopes(row: Row, column: u32) -> vec4f {
  return dy(row.start + column, 1u, args.width - column) * gainAt(column);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = measure(args.first + id.x, thread);
  var sums = vec2f();
  for (var column = 4u * thread; column < args.width; column += STRIDE) {
    let own = slopes(row, column);
    sums += vec2f(total(own), dot(own, standardised(row, column)));
  }
  let means = rowMeans(sums, thread);
  for (var column = 4u * thread; column < args.width; column += STRIDE) {
    let slope = slopes(row, column) - means.x - standardised(row, column) * means.y;
    set_out(row.start + column, 1u, args.width - column, slope * row.factor);
  }
}
