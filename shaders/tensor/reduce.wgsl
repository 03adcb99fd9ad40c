// A workgroup takes `across` columns of one segment. Its other threads share out the rows, and join in a fixed order.

var<workgroup> partial: array<f32, THREADS>;

fn join(a: f32, b: f32) -> f32 {
  return select(a + b, max(a, b), args.kind == MAX);
}

fn startOf(segment: u32) -> u32 {
  if (has_starts()) { return u32(starts(segment)); }
  return segment * args.share;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = args.first + id.x;
  let strips = pieces(args.width, args.across);
  let segment = group / strips;
  let column = group % strips * args.across + thread % args.across;
  let start = startOf(segment);
  let end = startOf(segment + 1u);

  var result = select(0.0, -3.4028234e38, args.kind == MAX);
  if (column < args.width) {
    for (var row = start + thread / args.across; row < end; row += THREADS / args.across) {
      let value = x(row * args.width + column);
      result = join(result, select(value, value * value, args.kind == SQUARES));
    }
  }
  for (var apart = THREADS / 2u; apart >= args.across; apart /= 2u) {
    if (thread >= apart && thread < 2u * apart) { partial[thread] = result; }
    workgroupBarrier();
    if (thread < apart) { result = join(result, partial[thread + apart]); }
  }
  if (thread < args.across && column < args.width) {
    set_out(segment * args.width + column, select(result, result / f32(end - start), args.kind == MEAN));
  }
}
