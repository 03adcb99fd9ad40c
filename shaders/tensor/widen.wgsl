// `unpack2x16float` may flush subnormal halves to zero, so the bits are moved by hand.
fn fromHalf(bits: u32) -> f32 {
  let size = bits & 0x7fffu;
  let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
  let magnitude = select(normal, bitcast<u32>(f32(size) * 0x1p-24f), size < 0x400u);
  return bitcast<f32>(magnitude | ((bits & 0x8000u) << 16u));
}

fn visit(at: u32, row: u32, column: u32) {
  let bits = (halves(at / 2u) >> (at % 2u * 16u)) & 0xffffu;
  set_out(at, select(fromHalf(bits), bitcast<f32>(bits << 16u), args.bfloat != 0u));
}
