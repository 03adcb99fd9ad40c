// tanh. The built-in one may lose its relative precision near zero, and gives NaN for large values on Metal.
fn bend(x: f32) -> f32 {
  let y = min(abs(x), 10.0);
  let s = y * y;
  // A Padé approximant, exact to float32 up to 0.75.
  let small = y * (945.0 + s * (105.0 + s)) / (945.0 + s * (420.0 + 15.0 * s));
  let large = 1.0 - 2.0 / (exp(2.0 * y) + 1.0);
  return select(large, small, y < 0.75) * select(1.0, -1.0, x < 0.0);
}
