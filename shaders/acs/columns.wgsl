// Where the sorted method keeps a part's tails: a column of keys for each coordinate (under TransD, for each relation
// too), and the column's prefix sums. src/engine/webgpu/sorted.ts sizes both.

// Columns are padded to whole blocks with a key that sorts last.
const BLOCK = 8u;
const PAST_ALL = 3e38;

// Prefix sums are a tree. Entry j of level 0 sums the blocks before j among its 32; level 1 does the same for those
// groups of 32, and so on. A prefix is one entry from each level, and no sum is long enough to lose digits.
// An entry is (z, t under agree, t under disagree), and at level 0 its block's first key, for searches to read.
const FAN_BITS = 5u;
const FAN = 1u << FAN_BITS;

const COLUMNS_A_COORDINATE = select(1u, 2u, MODEL == TRANSD);

struct Column {
  keys: u32,
  prefix: u32,
  count: u32,
  blocks: u32,
}

// The entries of the levels below `level`. Level l has (blocks >> 5l) + 1, and the last has FAN at most.
fn entriesBelow(blocks: u32, level: u32) -> u32 {
  var entries = 0u;
  for (var l = 0u; l < level && (blocks >> (FAN_BITS * l)) > 0u; l++) { entries += (blocks >> (FAN_BITS * l)) + 1u; }
  return entries;
}

fn columnOf(part: Part, index: u32) -> Column {
  let blocks = ceilDiv(part.count, BLOCK);
  return Column(part.out + index * blocks * BLOCK, part.prefix + index * entriesBelow(blocks, 6u), part.count, blocks);
}

// Prefix sums leave out a column's first and last key. column-sums.wgsl says why.
fn isInner(column: Column, place: u32) -> bool {
  return place > 0u && place + 1u < column.count;
}
