// What attention and its gradients share. Scores are made for 16 queries by 16 keys of one sequence and head, and never
// leave the workgroup. A head's numbers go through workgroup memory 32 at a time, so it may have any width.
//
// For scores, each of the 64 threads takes two queries by two keys, 8 apart, which need only three distances. For the
// weighted sums that follow, four threads share a row.

const THREADS = 64u;
const TILE = 16;
const QUADS = 8u;
// One more than a line needs, so that neighbouring lines lie in different banks.
const PITCH = QUADS + 1u;
const UNSEEN = -1e30f;

// What can be staged.
const QUERIES = 0u;
const KEYS = 1u;
const VALUES = 2u;
const DY = 3u;
const DISTANCE_KEYS = 4u;
const DISTANCE_QUERIES = 5u;

// Where each kind of line is staged.
const ASKING = 0;
const ASKED = TILE;
const NEAR = 2 * TILE;
const FAR = 4 * TILE - 1;
const LINES = select(2u * TILE, 6u * TILE - 2u, DISTANCES);

var<workgroup> staged: array<vec4f, LINES * PITCH>;
// Two numbers for each query and key.
var<workgroup> pairs: array<array<f32, TILE * (TILE + 1)>, 2>;

// One head of one sequence.
struct Span {
  head: u32,
  firstQuery: u32,
  queries: i32,
  firstKey: u32,
  keys: i32,
}

// The places of a tile's first query and first key.
alias Corner = vec2i;

fn spanOf(sequence: u32, head: u32) -> Span {
  let start = starts(sequence);
  let length = starts(sequence + 1u) - start;
  if (args.single != 0u) { return Span(head, sequence, 1, u32(start), length); }
  return Span(head, u32(start), length, u32(start), length);
}

fn sees(span: Span, query: i32, key: i32) -> bool {
  let inside = query >= 0 && query < span.queries && key >= 0 && key < span.keys;
  return inside && query - key <= i32(args.before) && key - query <= i32(args.after);
}

// False only where no query of the tile sees a key of it.
fn meets(span: Span, corner: Corner) -> bool {
  let inside = corner.x < span.queries && corner.y > -TILE && corner.y < span.keys;
  return inside && corner.x - corner.y < i32(args.before) + TILE && corner.y - corner.x < i32(args.after) + TILE;
}

// Four of the head's numbers at a place or a distance, or zeros where there is none.
fn quadOf(source: u32, span: Span, place: i32, at: u32) -> vec4f {
  let column = span.head * args.headWidth + at;
  let count = remaining(args.headWidth, at);
  let width = args.heads * args.headWidth;
  let query = span.firstQuery + u32(place);
  let ofQuery = select(0u, count, u32(place) < u32(span.queries));
  let key = span.firstKey + u32(place);
  let ofKey = select(0u, count, u32(place) < u32(span.keys));
  switch (source) {
    case QUERIES: { return queries(query * args.queryStride + column, 1u, ofQuery); }
    case KEYS: { return keys(key * args.keyStride + column, 1u, ofKey); }
    case VALUES: { return values(key * args.valueStride + column, 1u, ofKey); }
    case DY: { return dy(query * width + column, 1u, ofQuery); }
    default: {
      let row = u32(place) + args.distanceRows / 2u;
      let start = (2u * row + source - DISTANCE_KEYS) * width + column;
      return distances(start, 1u, select(0u, count, row < args.distanceRows));
    }
  }
}

fn stage(source: u32, span: Span, firstPlace: i32, firstLine: i32, lines: i32, chunk: u32, thread: u32) {
  let quad = thread % QUADS;
  for (var line = i32(thread / QUADS); line < lines; line += i32(THREADS / QUADS)) {
    staged[u32(firstLine + line) * PITCH + quad] = quadOf(source, span, firstPlace + line, 4u * (chunk * QUADS + quad));
  }
}

// Line 15 is for the distance between the tile's first query and its first key.
fn stageDistances(source: u32, span: Span, corner: Corner, firstLine: i32, chunk: u32, thread: u32) {
  stage(source, span, corner.y - corner.x - (TILE - 1), firstLine, 2 * TILE - 1, chunk, thread);
}

fn stagedQuad(line: i32, quad: u32) -> vec4f {
  return staged[u32(line) * PITCH + quad];
}

// The query and the key of one of a thread's four pairs, within the tile.
fn pairOf(thread: u32, which: u32) -> vec2i {
  return vec2i(vec2u(thread / 8u + which / 2u * 8u, thread % 8u + which % 2u * 8u));
}

fn slotOf(pair: vec2i) -> i32 {
  return pair.x * (TILE + 1) + pair.y;
}

// The dot products of a thread's four pairs.
fn products(asking: u32, asked: u32, withDistances: bool, span: Span, corner: Corner, thread: u32) -> vec4f {
  var sums: array<vec4f, 4>;
  for (var chunk = 0u; chunk < pieces(args.headWidth, 4u * QUADS); chunk++) {
    workgroupBarrier();
    stage(asking, span, corner.x, ASKING, TILE, chunk, thread);
    stage(asked, span, corner.y, ASKED, TILE, chunk, thread);
    if (withDistances) {
      stageDistances(DISTANCE_KEYS, span, corner, NEAR, chunk, thread);
      stageDistances(DISTANCE_QUERIES, span, corner, FAR, chunk, thread);
    }
    workgroupBarrier();
    for (var quad = 0u; quad < min(QUADS, pieces(args.headWidth, 4u) - chunk * QUADS); quad++) {
      for (var which = 0u; which < 4u; which++) {
        let pair = pairOf(thread, which);
        let query = stagedQuad(ASKING + pair.x, quad);
        let key = stagedQuad(ASKED + pair.y, quad);
        sums[which] = fma(query, key, sums[which]);
        if (withDistances) {
          let apart = pair.y - pair.x + TILE - 1;
          sums[which] = fma(query, stagedQuad(NEAR + apart, quad), fma(key, stagedQuad(FAR + apart, quad), sums[which]));
        }
      }
    }
  }
  return vec4f(total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3]));
}

// Of a thread's four pairs.
struct Scores {
  // UNSEEN where the query does not see the key.
  scores: vec4f,
  dropout: vec4f,
}

fn scoresOf(span: Span, corner: Corner, thread: u32) -> Scores {
  var found = Scores(products(QUERIES, KEYS, DISTANCES, span, corner, thread) * args.factor, vec4f());
  for (var which = 0u; which < 4u; which++) {
    let pair = corner + pairOf(thread, which);
    if (!sees(span, pair.x, pair.y)) { found.scores[which] = UNSEEN; }
    found.dropout[which] = dropoutFactor(queryHead(span, pair.x) * args.longest + u32(pair.y));
  }
  return found;
}

fn queryHead(span: Span, place: i32) -> u32 {
  return (span.firstQuery + u32(place)) * args.heads + span.head;
}

fn share(first: vec4f, second: vec4f, thread: u32) {
  for (var which = 0u; which < 4u; which++) {
    pairs[0][slotOf(pairOf(thread, which))] = first[which];
    pairs[1][slotOf(pairOf(thread, which))] = second[which];
  }
  workgroupBarrier();
}

// The softmax of a query's scores so far (Milakov and Gimelshein, 2018).
struct Softmax {
  highest: f32,
  sum: f32,
  // What earlier weights must be multiplied by.
  fade: f32,
  // The latest tile's, each times its pair's second number.
  weights: array<f32, TILE>,
}

fn softmaxStart() -> Softmax {
  return Softmax(UNSEEN, 0.0, 1.0, array<f32, TILE>());
}

fn weightOf(score: f32, highest: f32) -> f32 {
  return select(exp(max(score - highest, -100.0)), 0.0, score == UNSEEN);
}

// Takes in the scores that were shared.
fn advance(earlier: Softmax, query: i32) -> Softmax {
  var next = earlier;
  for (var key = 0; key < TILE; key++) { next.highest = max(next.highest, pairs[0][slotOf(vec2i(query, key))]); }
  next.fade = weightOf(earlier.highest, next.highest);
  next.sum *= next.fade;
  for (var key = 0; key < TILE; key++) {
    let weight = weightOf(pairs[0][slotOf(vec2i(query, key))], next.highest);
    next.sum += weight;
    next.weights[key] = weight * pairs[1][slotOf(vec2i(query, key))];
  }
  return next;
}

// Which head, which 16 rows, and which sequence a workgroup has.
fn taskOf(group: u32) -> vec3u {
  return vec3u(group % args.heads, group / args.heads % args.blocks * TILE, group / args.heads / args.blocks);
}
