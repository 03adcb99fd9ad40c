// For each head, args.y heaps of its args.x best tails, with the worst at the root. Several heaps a head let a few
// heads fill the GPU. A higher entry is better, so a cleared buffer is full of entries that anything beats.

@group(0) @binding(4) var<storage, read_write> heaps: array<vec2u>;

struct Heap {
  at: u32,
  stride: u32,
}

fn heapOf(task: Task, head: u32, index: u32) -> Heap {
  return Heap(index * task.heads.count + head, dispatch.args.y * task.heads.count);
}

fn entryAt(heap: Heap, place: u32) -> vec2u {
  return heaps[heap.at + place * heap.stride];
}

// The score's bits, changed so that they sort as the score does, then the index inverted: ties go to the lower one.
fn entryOf(score: f32, tail: u32) -> vec2u {
  let bits = select(bitcast<u32>(score), 0u, score == 0.0);
  return vec2u(select(bits | 0x80000000u, ~bits, bits >= 0x80000000u), ~tail);
}

fn scoreOf(entry: vec2u) -> f32 {
  if (entry.x == 0u) { return -3.4e38; }
  return bitcast<f32>(select(~entry.x, entry.x & 0x7fffffffu, entry.x >= 0x80000000u));
}

fn beats(a: vec2u, b: vec2u) -> bool {
  return a.x > b.x || (a.x == b.x && a.y > b.y);
}

fn replaceWorst(heap: Heap, size: u32, entry: vec2u) {
  var place = 0u;
  for (var child = 1u; child < size; child = 2u * place + 1u) {
    let worse = child + u32(child + 1u < size && beats(entryAt(heap, child), entryAt(heap, child + 1u)));
    let below = entryAt(heap, worse);
    if (!beats(entry, below)) { break; }
    heaps[heap.at + place * heap.stride] = below;
    place = worse;
  }
  heaps[heap.at + place * heap.stride] = entry;
}
