// What dropout multiplies the number at a place by. Every back end has this same hash.
fn dropoutFactor(place: u32) -> f32 {
  if (args.rate == 0.0) { return 1.0; }
  var bits = place + args.seed * 0x9e3779b1u;
  bits = (bits ^ (bits >> 16u)) * 0x7feb352du;
  bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
  return select(1.0 / (1.0 - args.rate), 0.0, f32(bits >> 8u) < args.rate * 16777216.0);
}
