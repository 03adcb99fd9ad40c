// The int8 and half-precision paths cut each row into blocks of 32 numbers, each with a scale of its own. So an outlier
// reduces precision only within its block, and small gradients keep their digits.
// A packed matrix holds its cells of 16 bytes by block, cell and column, and then its scales by block and column.

const BLOCK = 32u;

alias Cells = array<vec4u, CELLS>;

struct Block {
  cells: Cells,
  scale: f32,
}

// From `start` in `x`, with zeros after the first `count` numbers.
fn blockOf(start: u32, apart: u32, count: u32) -> Block {
  var numbers: array<vec4f, 8>;
  var peak = 0u;
  for (var i = 0u; i < 8u; i++) {
    numbers[i] = x(start + 4u * i * apart, apart, remaining(count, 4u * i));
    peak = max(peak, peakBits(numbers[i]));
  }
  return narrow(numbers, peak);
}
