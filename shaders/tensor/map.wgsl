// A function of one or two numbers, on views of four axes. A thread takes four neighbours along the last.

// sin(x + quarters π/2), by Taylor's series around the nearest quarter turn. The built-in may be off by 2⁻¹¹.
fn sine(x: vec4f, quarters: i32) -> vec4f {
  let turns = round(x * 0.6366197724);
  let r = fma(turns, vec4f(-4.8382679e-4), fma(turns, vec4f(-1.5703125), x));
  let s = r * r;
  let odd = r + r * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s / 362880.0)));
  let even = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s / 40320.0)));
  let quarter = vec4i(turns) + quarters;
  let value = select(odd, even, (quarter & vec4i(1)) != vec4i());
  return select(value, -value, (quarter & vec4i(2)) != vec4i());
}

fn apply(x: vec4f, y: vec4f) -> vec4f {
  switch (args.function) {
    case ABS: { return abs(x); }
    case SIGN: { return sign(x); }
    case RELU: { return select(x, vec4f(), x < vec4f()); }
    case SIN, COS: { return sine(x, i32(args.function == COS)); }
    case TANH: { return vec4f(bend(x.x), bend(x.y), bend(x.z), bend(x.w)); }
    case SIGMOID: { return 1.0 / (1.0 + exp(min(-x, vec4f(87.0)))); }
    case SQRT: { return sqrt(x); }
    case RECIPROCAL: { return 1.0 / x; }
    case EXP: { return exp(x); }
    case LOG: { return log(x); }
    case GELU: { return gelu(x); }
    case ADD: { return x + y; }
    case SUBTRACT: { return x - y; }
    case MULTIPLY: { return x * y; }
    case EQUAL: { return vec4f(x == y); }
    case GELUBACK: { return y * geluSlope(x); }
    default: { return x; }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = (args.first + id.x) * THREADS + thread;
  let dims = args.dims;
  let quads = pieces(dims.w, 4u);
  let row = at / quads;
  let place = vec4u(row / dims.z / dims.y, row / dims.z % dims.y, row % dims.z, at % quads * 4u);
  if (place.x >= dims.x) { return; }
  let count = dims.w - place.w;
  let x = a(dot(place, args.aStrides), args.aStrides.w, count);
  let y = b(dot(place, args.bStrides), args.bStrides.w, select(0u, count, has_b()));
  set_out(dot(place, args.outStrides), args.outStrides.w, count, apply(x, y));
}
