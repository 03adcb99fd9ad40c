fn narrow(numbers: array<vec4f, 8>, peak: u32) -> Block {
  let largest = bitcast<f32>(max(peak, 0x04000000u));
  let factor = 1.0 / largest;
  var cells: Cells;
  for (var i = 0u; i < 8u; i++) { cells[i / 4u][i % 4u] = pack4x8snorm(numbers[i] * factor); }
  return Block(cells, largest / 127.0);
}

fn dotOfCells(a: Cells, b: Cells) -> f32 {
  var sum = 0;
  for (var i = 0u; i < CELLS; i++) {
    sum += dot4I8Packed(a[i].x, b[i].x);
    sum += dot4I8Packed(a[i].y, b[i].y);
    sum += dot4I8Packed(a[i].z, b[i].z);
    sum += dot4I8Packed(a[i].w, b[i].w);
  }
  return f32(sum);
}
