// One head's link scores with a panel of tails.

@group(0) @binding(2) var<storage> panels: array<Panel>;
@group(0) @binding(3) var<storage> plane: array<vec4f>;

fn panelScores(task: Task, head: u32, panel: u32) -> array<f32, PANEL> {
  let quads = ceilDiv(task.dim, 4u);
  var scores: array<f32, PANEL>;
  for (var quad = 0u; quad < quads; quad++) {
    let at = quad * HEAD_TERMS * task.heads.count + head;
    let a = plane[at];
    let b = plane[at + HEAD_TERMS / 2u * task.heads.count];
    let c = plane[at + (HEAD_TERMS - 1u) * task.heads.count];
    let tails = &panels[panel * quads + quad];
    for (var i = 0u; i < PANEL; i++) {
      let z = (*tails)[i * TAIL_TERMS];
      let t = (*tails)[(i + 1u) * TAIL_TERMS - 1u];
      scores[i] += SIGN * total(terms(a, b, z, t, c));
    }
  }
  return scores;
}
