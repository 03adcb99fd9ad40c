// From a post's embedding to its numbers as a head. Builds on tails.wgsl.

@group(0) @binding(3) var<storage> headPage: array<f32>;

fn headOf(part: Part, index: u32, dim: u32) -> Post {
  var post = postOf(part, index, dim);
  for (var k = 0u; MODEL == TRANSD && k < dim; k++) {
    let own = vec2f(headPage[post.at + k], headPage[post.at + dim + k]);
    post.lean += leanOf(own, vec2f(headPage[post.terms + k], headPage[post.terms + dim + k]));
  }
  return post;
}

fn centred(post: Post, k: u32) -> f32 {
  return headPage[post.at + k] - headPage[post.terms + k];
}

// One coordinate. `z` is what the post would have there as a tail.
struct Head {
  a: f32,
  b: f32,
  c: f32,
  z: f32,
}

// Under TransE, TransD and TransMS, a post's terms as a head follow from its z as a tail.
fn headWithZ(z: f32, post: Post, relation: u32, k: u32) -> Head {
  let r = headPage[termAt(post, relation, 0u, k)];
  if (BENT) { return Head(-z, headPage[termAt(post, relation, 1u, k)] * z - bend(z * r), r, z); }
  return Head(z + r, 0.0, 0.0, z);
}

fn headAt(post: Post, relation: u32, k: u32) -> Head {
  let x = centred(post, k);
  if (PRODUCT) {
    var a = 0.0;
    for (var i = 0u; i < post.dim; i++) { a += headPage[post.at + i] * headPage[termAt(post, relation, i, k)]; }
    return Head(a, 0.0, 0.0, x);
  }
  let weight = headPage[termAt(post, relation, 1u, k)];
  if (MODEL == ROTATE) {
    let partner = headPage[termAt(post, relation, 2u, k)] * centred(post, (k + post.dim / 2u) % post.dim);
    return Head(weight * x + partner + headPage[termAt(post, relation, 0u, k)], 0.0, 0.0, x);
  }
  return headWithZ(select(x, x + weight * post.lean, MODEL == TRANSD), post, relation, k);
}

struct HeadQuad {
  a: vec4f,
  b: vec4f,
  c: vec4f,
}

fn headQuad(post: Post, relation: u32, quad: u32) -> HeadQuad {
  var out: HeadQuad;
  for (var i = 0u; i < 4u; i++) {
    let k = 4u * quad + i;
    if (k < post.dim) {
      let head = headAt(post, relation, k);
      out.a[i] = head.a;
      out.b[i] = head.b;
      out.c[i] = head.c;
    }
  }
  return out;
}
