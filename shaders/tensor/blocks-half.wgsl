// Scaled numbers are below 2, so a block's sum is far from overflow. Blocks add up in float32.

fn narrow(numbers: array<vec4f, 8>, peak: u32) -> Block {
  let scale = powerBelow(peak);
  let factor = inverseOf(scale);
  var cells: Cells;
  for (var i = 0u; i < CELLS; i++) {
    cells[i] = vec4u(bitcast<vec2u>(vec4h(numbers[2u * i] * factor)), bitcast<vec2u>(vec4h(numbers[2u * i + 1u] * factor)));
  }
  return Block(cells, scale);
}

fn dotOfCells(a: Cells, b: Cells) -> f32 {
  var sums = vec4h();
  for (var i = 0u; i < CELLS; i++) {
    sums = fma(bitcast<vec4h>(a[i].xy), bitcast<vec4h>(b[i].xy), sums);
    sums = fma(bitcast<vec4h>(a[i].zw), bitcast<vec4h>(b[i].zw), sums);
  }
  let pair = sums.xy + sums.zw;
  return f32(pair.x + pair.y);
}
