// The three link sums of each head, as src/engine/backend.ts defines them.

@group(0) @binding(4) var<storage, read_write> sums: array<f32>;

// `terms` are a head's sums of terms over some tails, under agree and under disagree.
fn addSums(task: Task, head: u32, terms: vec2f) {
  let at = task.heads.out + 3u * head;
  let links = SIGN * terms;
  if (task.role >= POOL) {
    sums[at + 2u] += links.x + links.y;
  } else {
    sums[at] += links.x + links.y;
    sums[at + 1u] += select(links.x - links.y, links.y - links.x, task.role == REJECT);
  }
}
