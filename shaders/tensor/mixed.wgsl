// A thread's quarter of a row of weighted sums: two fours from each chunk of the head.
alias Mixed = array<mat2x4f, CHUNKS>;

fn stagedPart(line: i32, thread: u32) -> mat2x4f {
  return mat2x4f(stagedQuad(line, thread % 4u), stagedQuad(line, thread % 4u + 4u));
}

fn store(mixed: Mixed, factor: f32, start: u32, thread: u32) {
  for (var i = 0u; i < 2u * CHUNKS; i++) {
    let at = 16u * i + thread % 4u * 4u;
    set_out(start + at, 1u, remaining(args.headWidth, at), mixed[i / 2u][i % 2u] * factor);
  }
}
