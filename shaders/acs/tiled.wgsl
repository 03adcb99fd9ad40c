// Row sums by visiting every pair.

// Two for each relation. They start again with each tile, so that no sum is long enough to lose digits.
var<private> subtotals: array<vec4f, ROWS>;

fn visit(tail: Tail, row: u32) {
  // TransMS has one a for both relations, and saying so saves registers.
  let otherA = a[row][select(1u, 0u, BENT)];
  let agree = terms(a[row][0], b[row][0], tail.z, tail.agree, c[0]);
  let disagree = terms(otherA, b[row][1], select(tail.disagree, tail.z, BENT), tail.disagree, c[1]);
  subtotals[row] += vec4f(agree.xy + agree.zw, disagree.xy + disagree.zw);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let own = patchOf(share);

  for (var quad = 0u; quad < ceilDiv(task.dim, 4u); quad++) {
    loadRows(task, own.firstHead + lane, quad);
    for (var firstTail = own.firstTail; firstTail < own.endTail; firstTail += LANES) {
      let count = min(LANES, own.endTail - firstTail);
      loadTile(task, firstTail, count, lane, quad);
      subtotals = array<vec4f, ROWS>();
      // The tile's first tail, counted from the workgroup's first head. It wraps around if it comes before.
      let offset = (task.tails.first + firstTail) - (task.heads.first + own.firstHead);
      let meetsOwn = task.role == OWN && offset + LANES < (ROWS + 1u) * LANES;
      if (count == LANES && !meetsOwn) {
        for (var step = 0u; step < LANES / STEP; step++) {
          for (var slot = 0u; slot < STEP; slot++) {
            let tail = tailAt(step, slot);
            for (var row = 0u; row < ROWS; row++) { visit(tail, row); }
          }
        }
      } else {
        for (var i = 0u; i < count; i++) {
          let tail = tailAt(i / STEP, i % STEP);
          for (var row = 0u; row < ROWS; row++) {
            if (!meetsOwn || offset + i != row * LANES + lane) { visit(tail, row); }
          }
        }
      }
      for (var row = 0u; row < ROWS; row++) { totals[row] += subtotals[row].xz + subtotals[row].yw; }
    }
  }
  writeTotals(task, own, lane);
}
