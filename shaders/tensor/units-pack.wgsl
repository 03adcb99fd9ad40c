// A packed matrix holds fragments of N columns by K, in the order that they are read, and then a scale for each column.
// A thread takes one column.

fn number(column: u32, at: u32) -> f32 {
  if (column >= args.columns || at >= args.depth) { return 0.0; }
  return x(dot(vec2u(column, at), args.xStrides.zw));
}

fn visit(at: u32, row: u32, column: u32) {
  var peak = 0u;
  for (var k = 0u; k < args.depth; k++) { peak = max(peak, peakBits(vec4f(number(column, k)))); }
  let scale = powerBelow(peak);
  let factor = inverseOf(scale);
  for (var k = 0u; k < args.packedDepth; k += PER_WORD) {
    let place = (column / N * args.packedDepth + k / K * K) * N + column % N * K + k % K;
    let pair = vec2f(number(column, k), number(column, k + 1u)) * factor;
    set_out(place / PER_WORD, select(bitcast<u32>(pair.x), pack2x16float(pair), PER_WORD == 2u));
  }
  set_out(args.width * args.packedDepth / PER_WORD + column, bitcast<u32>(scale));
}
