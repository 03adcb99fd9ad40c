// What every kernel uses. Before it come the kernel's constants, its `args`, and functions that read and write its
// views, all from src/tensor/backends/webgpu/launch.ts.

const EXPONENT = 0x7f800000u;

fn pieces(count: u32, size: u32) -> u32 {
  return (count + size - 1u) / size;
}

fn remaining(end: u32, at: u32) -> u32 {
  return end - min(at, end);
}

fn total(v: vec4f) -> f32 {
  return (v.x + v.y) + (v.z + v.w);
}

// The bits of the largest magnitude. They sort as the numbers do, and unlike `max` they let a NaN win.
fn peakBits(v: vec4f) -> u32 {
  let bits = bitcast<vec4u>(v) & vec4u(0x7fffffffu);
  return max(max(bits.x, bits.y), max(bits.z, bits.w));
}

// The power of two at or below a peak, and its inverse. Scaling by them rounds nothing.
fn powerBelow(peak: u32) -> f32 {
  return bitcast<f32>(max(peak & EXPONENT, 0x00800000u));
}

fn inverseOf(power: f32) -> f32 {
  return bitcast<f32>(0x7f000000u - bitcast<u32>(power));
}
