// For the norm and its gradient. A workgroup takes one row, and a thread every THREADS-th four of its numbers.

const STRIDE = 4u * THREADS;

var<workgroup> partial: array<vec2f, THREADS>;
var<workgroup> eighths: array<vec2f, 8>;

// The means over the row, from each thread's sums.
fn rowMeans(sums: vec2f, thread: u32) -> vec2f {
  partial[thread] = sums;
  workgroupBarrier();
  if (thread < 8u) {
    var sum = vec2f();
    for (var i = 0u; i < THREADS / 8u; i++) { sum += partial[8u * i + thread]; }
    eighths[thread] = sum;
  }
  workgroupBarrier();
  var sum = vec2f();
  for (var i = 0u; i < 8u; i++) { sum += eighths[i]; }
  return sum / f32(args.width);
}

struct Row {
  start: u32,
  mean: f32,
  factor: f32,
}

// Four of the row's numbers, with zeros past its end.
fn standardised(row: Row, column: u32) -> vec4f {
  let count = args.width - column;
  return select(vec4f(), (x(row.start + column, 1u, count) - row.mean) * row.factor, vec4u(0, 1, 2, 3) < vec4u(count));
}

fn measure(number: u32, thread: u32) -> Row {
  var row = Row(number * args.width, 0.0, 1.0);
  var sum = vec4f();
  for (var column = 4u * thread; column < args.width; column += STRIDE) { sum += standardised(row, column); }
  row.mean = rowMeans(vec2f(total(sum)), thread).x;
  var squares = vec4f();
  for (var column = 4u * thread; column < args.width; column += STRIDE) {
    let centred = standardised(row, column);
    squares = fma(centred, centred, squares);
  }
  row.factor = inverseSqrt(rowMeans(vec2f(total(squares)), thread).x + args.epsilon);
  return row;
}

fn gainAt(column: u32) -> vec4f {
  if (has_gain()) { return gain(column, 1u, args.width - column); }
  return vec4f(1.0);
}
