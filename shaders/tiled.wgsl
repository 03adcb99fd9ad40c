// Row sums by visiting every pair. A workgroup takes LANES × ROWS heads and one span of tails, four coordinates at a
// time. It lowers a tile of tails into workgroup memory, and every thread runs its heads past it.

@group(0) @binding(4) var<storage, read_write> partials: array<vec2f>;

// A tail is z, then what differs by relation: TransMS's two t, or TransD's second z.
const QUADS = select(select(1u, 2u, MODEL == TRANSD), 3u, BENT);
// Tails a loop step. Nesting the tile by step costs one bounds check a step instead of one a load.
const STEP = 4u;

var<workgroup> tile: array<array<vec4f, STEP * QUADS>, LANES / STEP>;

// By row, then by relation.
var<private> a: array<array<vec4f, 2>, ROWS>;
var<private> b: array<array<vec4f, 2>, ROWS>;
var<private> subtotals: array<array<vec4f, 2>, ROWS>;
var<private> c: array<vec4f, 2>;

// Lowering is too long for drivers to unroll, and arrays that a loop indexes cannot live in registers. So it fills a
// spare array, which a short loop then copies.
fn loadRows(task: Task, firstHead: u32, quad: u32) {
  var lowered: array<HeadQuad, 2u * ROWS>;
  for (var i = 0u; i < 2u * ROWS; i++) {
    let head = min(firstHead + i / 2u * LANES, task.heads.count - 1u);
    lowered[i] = headQuad(headOf(task.heads, head, task.dim), i % 2u, quad);
  }
  for (var row = 0u; row < ROWS; row++) {
    a[row] = array(lowered[2u * row].a, lowered[2u * row + 1u].a);
    b[row] = array(lowered[2u * row].b, lowered[2u * row + 1u].b);
  }
  c = array(lowered[0].c, lowered[1].c);
}

fn loadTail(lane: u32, tail: Post, quad: u32) {
  let agree = tailQuad(tail, 0u, quad);
  let disagree = tailQuad(tail, 1u, quad);
  let quads = array(agree.z, select(disagree.z, agree.t, BENT), disagree.t);
  for (var i = 0u; i < QUADS; i++) { tile[lane / STEP][lane % STEP * QUADS + i] = quads[i]; }
}

fn visit(row: u32, step: u32, slot: u32) {
  let at = slot * QUADS;
  for (var relation = 0u; relation < 2u; relation++) {
    let z = tile[step][at + select(0u, relation, MODEL == TRANSD)];
    let t = tile[step][at + select(0u, 1u + relation, BENT)];
    // TransMS has one a for both relations, and saying so saves registers.
    let ownA = a[row][select(relation, 0u, BENT)];
    subtotals[row][relation] += terms(ownA, b[row][relation], z, t, c[relation]);
  }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let blocks = ceilDiv(task.heads.count, LANES * ROWS);
  let span = share.group / blocks;
  let firstHead = share.group % blocks * LANES * ROWS;
  let endTail = min(task.tails.count, (span + 1u) * task.span);
  var totals: array<vec2f, ROWS>;

  for (var quad = 0u; quad < ceilDiv(task.dim, 4u); quad++) {
    loadRows(task, firstHead + lane, quad);
    for (var firstTail = span * task.span; firstTail < endTail; firstTail += LANES) {
      let count = min(LANES, endTail - firstTail);
      workgroupBarrier();
      if (lane < count) { loadTail(lane, tailOf(task.tails, firstTail + lane, task.dim), quad); }
      workgroupBarrier();

      subtotals = array<array<vec4f, 2>, ROWS>();
      // The tile's first tail, counted from the workgroup's first head. It wraps around if it comes before.
      let offset = (task.tails.first + firstTail) - (task.heads.first + firstHead);
      let meetsOwn = task.role == OWN && offset + LANES < (ROWS + 1u) * LANES;
      if (count == LANES && !meetsOwn) {
        for (var step = 0u; step < LANES / STEP; step++) {
          for (var slot = 0u; slot < STEP; slot++) {
            for (var row = 0u; row < ROWS; row++) { visit(row, step, slot); }
          }
        }
      } else {
        for (var i = 0u; i < count; i++) {
          for (var row = 0u; row < ROWS; row++) {
            if (!meetsOwn || offset + i != row * LANES + lane) { visit(row, i / STEP, i % STEP); }
          }
        }
      }
      for (var row = 0u; row < ROWS; row++) {
        totals[row] += vec2f(total(subtotals[row][0]), total(subtotals[row][1]));
      }
    }
  }

  for (var row = 0u; row < ROWS; row++) {
    let head = firstHead + row * LANES + lane;
    if (head < task.heads.count) { partials[task.partial + span * task.heads.count + head] = totals[row]; }
  }
}
