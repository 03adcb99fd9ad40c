// What the tiled kernels share. A workgroup takes LANES × ROWS heads and one span of tails, four coordinates at a time.
// It lowers a tile of tails into workgroup memory, and every thread runs its rows of heads past it.

@group(0) @binding(4) var<storage, read_write> partials: array<vec2f>;

// A tail is z, then what differs by relation: TransMS's two t, or TransD's second z.
const QUADS = select(select(1u, 2u, MODEL == TRANSD), 3u, BENT);
// Tails a loop step. Nesting the tile by step costs one bounds check a step instead of one a load.
const STEP = 4u;

var<workgroup> tile: array<array<vec4f, STEP * QUADS>, LANES / STEP>;

// By row, then by relation.
var<private> a: array<array<vec4f, 2>, ROWS>;
var<private> b: array<array<vec4f, 2>, ROWS>;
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

fn loadTile(task: Task, firstTail: u32, count: u32, lane: u32, quad: u32) {
  workgroupBarrier();
  if (lane < count) { loadTail(lane, tailOf(task.tails, firstTail + lane, task.dim), quad); }
  workgroupBarrier();
}

struct Tail {
  z: vec4f,
  agree: vec4f,
  disagree: vec4f,
}

fn tailAt(step: u32, slot: u32) -> Tail {
  let at = slot * QUADS;
  return Tail(tile[step][at], tile[step][at + select(0u, 1u, BENT)], tile[step][at + QUADS - 1u]);
}

// A workgroup's heads and tails.
struct Patch {
  block: u32,
  span: u32,
  firstHead: u32,
  firstTail: u32,
  endTail: u32,
}

fn patchOf(share: Share) -> Patch {
  let blocks = ceilDiv(share.task.heads.count, LANES * ROWS);
  let block = share.group % blocks;
  let span = share.group / blocks;
  let firstTail = span * share.task.span;
  return Patch(block, span, block * LANES * ROWS, firstTail, min(share.task.tails.count, firstTail + share.task.span));
}

// Each row's sums over the span, under agree and under disagree.
var<private> totals: array<vec2f, ROWS>;

fn writeTotals(task: Task, own: Patch, lane: u32) {
  for (var row = 0u; row < ROWS; row++) {
    let head = own.firstHead + row * LANES + lane;
    if (head < task.heads.count) { partials[task.partial + own.span * task.heads.count + head] = totals[row]; }
  }
}
