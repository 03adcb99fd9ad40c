// Lowers tails into their panels, a thread for each tail.

@group(0) @binding(4) var<storage, read_write> panels: array<Panel>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let index = share.group * LANES + lane;
  if (index >= task.tails.count) { return; }

  let tail = tailOf(task.tails, index, task.dim);
  let quads = ceilDiv(task.dim, 4u);
  for (var quad = 0u; quad < quads; quad++) {
    let terms = tailQuad(tail, 0u, quad);
    let both = array(terms.z, terms.t);
    for (var i = 0u; i < TAIL_TERMS; i++) { panels[index / PANEL * quads + quad][index % PANEL * TAIL_TERMS + i] = both[i]; }
  }
}
