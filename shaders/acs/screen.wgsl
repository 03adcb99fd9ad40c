// Raises a flag if a part holds a value that is NaN, infinite or past the limit. args.x is the limit's bits: without
// their signs, floats compare as their bits do, and NaN comes after infinity.

@group(0) @binding(2) var<storage> page: array<u32>;
@group(0) @binding(4) var<storage, read_write> flag: atomic<u32>;

const VALUES_A_THREAD = 16u;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let part = share.task.tails;
  let last = part.count * postWidth(share.task.dim) - 1u;
  var largest = 0u;
  for (var i = 0u; i < VALUES_A_THREAD; i++) {
    largest = max(largest, page[part.at + min(last, (share.group * VALUES_A_THREAD + i) * LANES + lane)] & 0x7fffffffu);
  }
  if (largest > dispatch.args.x) { atomicStore(&flag, 1u); }
}
