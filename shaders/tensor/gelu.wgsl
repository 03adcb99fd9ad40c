// Φ(x) to within 1e-7, from formula 7.1.26 of Abramowitz and Stegun.
fn normalBelow(x: vec4f) -> vec4f {
  let t = 1.0 / (1.0 + 0.2316418883 * abs(x));
  let series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  let tail = 0.5 * series * exp(-0.5 * x * x);
  return select(1.0 - tail, tail, x < vec4f());
}

fn gelu(x: vec4f) -> vec4f {
  return x * normalBelow(x);
}

fn geluSlope(x: vec4f) -> vec4f {
  return normalBelow(x) + 0.3989422804 * x * exp(-0.5 * x * x);
}
