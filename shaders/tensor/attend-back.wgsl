// One gradient of attention, which `args.wanted` names. A workgroup owns 16 of its rows, and makes the scores that
// touch them anew, so that no two workgroups add to one number. A row of the distances gathers from many sequences:
// there the workgroup takes every `args.parts`-th, and the parts are added up afterwards.

fn ofDistances() -> bool {
  return args.wanted >= DISTANCE_KEYS;
}

// Sixteen distances cross two tiles for each 16 queries.
fn cornerOf(first: i32, visit: i32) -> Corner {
  if (args.wanted == QUERIES) { return Corner(first, visit * TILE); }
  if (!ofDistances()) { return Corner(visit * TILE, first); }
  let query = visit / 2 * TILE;
  return Corner(query, query + first - i32(args.distanceRows / 2u) + visit % 2 * TILE);
}

// The pair that brings the staged line `other` to the workgroup's `row`. It may lie outside the tile.
fn linking(row: i32, other: i32, visit: i32) -> vec2i {
  let apart = row - visit % 2 * TILE;
  switch (args.wanted) {
    case QUERIES: { return vec2i(row, other); }
    case DISTANCE_KEYS: { return vec2i(other, other + apart); }
    case DISTANCE_QUERIES: { return vec2i(other - apart, other); }
    default: { return vec2i(other, row); }
  }
}

// Shares each pair's weight for the values' gradient, and its score's gradient for the others.
fn shareFactors(span: Span, corner: Corner, thread: u32) {
  let found = scoresOf(span, corner, thread);
  var factors = found.dropout;
  if (args.wanted != VALUES) { factors *= products(DY, VALUES, false, span, corner, thread); }
  for (var which = 0u; which < 4u; which++) {
    let place = corner.x + pairOf(thread, which).x;
    let own = totals(4u * queryHead(span, place), 1u, select(0u, 4u, place < span.queries));
    let slope = select(args.factor * (factors[which] - own.z), factors[which], args.wanted == VALUES);
    factors[which] = weightOf(found.scores[which], own.x) * own.y * slope;
  }
  share(factors, vec4f(), thread);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(args.first + id.x);
  let row = i32(thread / 4u);
  let mixesKeys = args.wanted == QUERIES || args.wanted == DISTANCE_QUERIES;
  let source = select(select(QUERIES, DY, args.wanted == VALUES), KEYS, mixesKeys);
  let addsDistances = DISTANCES && args.wanted <= KEYS;
  var mixed: Mixed;

  for (var sequence = task.z; sequence < args.sequences; sequence += args.parts) {
    let span = spanOf(sequence, task.x);
    let visits = (span.keys + TILE - 1) / TILE * select(1, 2, ofDistances());
    for (var visit = 0; visit < visits; visit++) {
      let corner = cornerOf(i32(task.y), visit);
      if (!meets(span, corner)) { continue; }
      shareFactors(span, corner, thread);
      for (var chunk = 0u; chunk < CHUNKS; chunk++) {
        workgroupBarrier();
        stage(source, span, select(corner.x, corner.y, mixesKeys), ASKED, TILE, chunk, thread);
        if (addsDistances) { stageDistances(DISTANCE_KEYS + args.wanted, span, corner, NEAR, chunk, thread); }
        workgroupBarrier();
        for (var other = 0; other < TILE; other++) {
          let pair = linking(row, other, visit);
          if (any(vec2u(pair) >= vec2u(TILE))) { continue; }
          var term = stagedPart(ASKED + other, thread);
          if (addsDistances) { term += stagedPart(NEAR + pair.y - pair.x + TILE - 1, thread); }
          mixed[chunk] += term * pairs[0][slotOf(pair)];
        }
      }
    }
  }

  let place = task.y + u32(row);
  var outRow = 2u * (task.z * args.distanceRows + place) + args.wanted - DISTANCE_KEYS;
  var rows = args.distanceRows;
  if (!ofDistances()) {
    let span = spanOf(task.z, task.x);
    outRow = select(span.firstKey, span.firstQuery, args.wanted == QUERIES) + place;
    rows = u32(select(span.keys, span.queries, args.wanted == QUERIES));
  }
  if (place < rows) { store(mixed, 1.0, (outRow * args.heads + task.x) * args.headWidth, thread); }
}
