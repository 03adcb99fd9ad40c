// The three forms. A link's score is SIGN times a sum over coordinates of a term, which takes the head's a and b, the
// tail's z and t, and the relation's c.

const TRANSE = 0u;
const TRANSD = 1u;
const TRANSMS = 2u;
const TUCKER = 3u;
const ROTATE = 4u;

const BENT = MODEL == TRANSMS;   // |a t + b z + c|, with t = tanh(c z)
const PRODUCT = MODEL == TUCKER; // a z; the other models are |a - z|
const SIGN = select(-1.0, 1.0, PRODUCT);

fn postWidth(dim: u32) -> u32 {
  return select(dim, 2u * dim, MODEL == TRANSD);
}

fn terms(a: vec4f, b: vec4f, z: vec4f, t: vec4f, c: vec4f) -> vec4f {
  if (BENT) { return abs(fma(a, t, fma(b, z, c))); }
  if (PRODUCT) { return a * z; }
  return abs(a - z);
}

fn term(a: f32, b: f32, z: f32, c: f32) -> f32 {
  return terms(vec4f(a), vec4f(b), vec4f(z), vec4f(bend(c * z)), vec4f(c)).x;
}

fn total(v: vec4f) -> f32 {
  return (v.x + v.y) + (v.z + v.w);
}
