// From a post's embedding to its numbers as a tail. src/engine/webgpu/terms.ts lays out a graph's terms.

@group(0) @binding(2) var<storage> tailPage: array<f32>;

// A post in its page. `lean` is how far TransD moves it along r_p, less how far it moves the centre.
struct Post {
  at: u32,
  terms: u32,
  dim: u32,
  lean: f32,
}

fn postOf(part: Part, index: u32, dim: u32) -> Post {
  return Post(part.at + index * postWidth(dim), part.terms, dim, 0.0);
}

// Where one of a relation's rows of terms has coordinate k.
fn termAt(post: Post, relation: u32, row: u32, k: u32) -> u32 {
  let rows = select(3u, post.dim, PRODUCT);
  return post.terms + postWidth(post.dim) + (relation * rows + row) * post.dim + k;
}

// One coordinate of e_p · e less the centre's, from differences that stay exact when posts lie close together.
fn leanOf(own: vec2f, centre: vec2f) -> f32 {
  let away = own - centre;
  return away.x * own.y + centre.x * away.y;
}

fn tailOf(part: Part, index: u32, dim: u32) -> Post {
  var post = postOf(part, index, dim);
  for (var k = 0u; MODEL == TRANSD && k < dim; k++) {
    let own = vec2f(tailPage[post.at + k], tailPage[post.at + dim + k]);
    post.lean += leanOf(own, vec2f(tailPage[post.terms + k], tailPage[post.terms + dim + k]));
  }
  return post;
}

fn tailZ(post: Post, relation: u32, k: u32) -> f32 {
  let z = tailPage[post.at + k] - tailPage[post.terms + k];
  if (MODEL == TRANSD) { return z + tailPage[termAt(post, relation, 1u, k)] * post.lean; }
  return z;
}

fn tailC(post: Post, relation: u32, k: u32) -> f32 {
  return tailPage[termAt(post, relation, 0u, k)];
}

// Four coordinates, with zeros past the last, where every form's term is zero.
struct TailQuad {
  z: vec4f,
  t: vec4f,
}

fn tailQuad(post: Post, relation: u32, quad: u32) -> TailQuad {
  var out: TailQuad;
  for (var i = 0u; i < 4u; i++) {
    let k = 4u * quad + i;
    if (k < post.dim) {
      out.z[i] = tailZ(post, relation, k);
      if (BENT) { out.t[i] = bend(out.z[i] * tailC(post, relation, k)); }
    }
  }
  return out;
}
