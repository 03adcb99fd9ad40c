// Lowers heads into their plane, a thread for each head and quad.

@group(0) @binding(4) var<storage, read_write> plane: array<vec4f>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let head = (share.group * LANES + lane) % task.heads.count;
  let quad = (share.group * LANES + lane) / task.heads.count;
  if (quad >= ceilDiv(task.dim, 4u)) { return; }

  let terms = headQuad(headOf(task.heads, head, task.dim), 0u, quad);
  let all = array(terms.a, terms.b, terms.c);
  for (var i = 0u; i < HEAD_TERMS; i++) { plane[(quad * HEAD_TERMS + i) * task.heads.count + head] = all[i]; }
}
