// TransMS scores a link the same both ways. So where a batch chains through itself, one visit to a pair serves both
// posts: this kernel sums by head and by tail at once. Its tails come in whole tiles, and none of them is a head.
//
// The sums by tail follow those by head in `partials`, a row for each block of heads.

// Threads' sums for BATCH tails are added up across the workgroup in two stages. Padding avoids bank conflicts.
const BATCH = 16u;
const PARTS = LANES / BATCH;

var<workgroup> byThread: array<array<f32, LANES + PARTS>, BATCH>;
var<workgroup> byPart: array<array<f32, PARTS>, BATCH>;

// The first BATCH lanes get their tail's sum.
fn sumAcross(lane: u32) -> f32 {
  workgroupBarrier();
  var sum = 0.0;
  for (var i = 0u; i < BATCH; i++) { sum += byThread[lane / PARTS][i * PARTS + lane % PARTS]; }
  byPart[lane / PARTS][lane % PARTS] = sum;
  workgroupBarrier();
  sum = 0.0;
  for (var i = 0u; lane < BATCH && i < PARTS; i++) { sum += byPart[lane][i]; }
  return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let own = patchOf(share);
  let byTail = task.partial + ceilDiv(task.tails.count, task.span) * task.heads.count + own.block * task.tails.count;
  var isHead: array<f32, ROWS>;
  for (var row = 0u; row < ROWS; row++) { isHead[row] = f32(own.firstHead + row * LANES + lane < task.heads.count); }

  for (var quad = 0u; quad < ceilDiv(task.dim, 4u); quad++) {
    loadRows(task, own.firstHead + lane, quad);
    for (var firstTail = own.firstTail; firstTail < own.endTail; firstTail += LANES) {
      loadTile(task, firstTail, LANES, lane, quad);
      var subtotals = array<f32, ROWS>();
      for (var batch = 0u; batch < LANES / BATCH; batch++) {
        for (var step = 0u; step < BATCH / STEP; step++) {
          for (var slot = 0u; slot < STEP; slot++) {
            let tail = tailAt(batch * (BATCH / STEP) + step, slot);
            var column = 0.0;
            for (var row = 0u; row < ROWS; row++) {
              // Keep this inline: with a function for it, the kernel is a quarter slower on NVIDIA's driver.
              let agree = terms(a[row][0], b[row][0], tail.z, tail.agree, c[0]);
              let link = total(agree + terms(a[row][0], b[row][1], tail.z, tail.disagree, c[1]));
              subtotals[row] += link;
              column = fma(link, isHead[row], column);
            }
            byThread[step * STEP + slot][lane] = column;
          }
        }
        let sum = sumAcross(lane);
        if (lane < BATCH) {
          let at = byTail + firstTail + batch * BATCH + lane;
          if (quad == 0u) { partials[at] = vec2f(sum, 0.0); } else { partials[at].x += sum; }
        }
      }
      for (var row = 0u; row < ROWS; row++) { totals[row].x += subtotals[row]; }
    }
  }
  writeTotals(task, own, lane);
}
