// A dispatch works through a table of tasks, each a run of workgroups, so that one serves thousands of claims.
// src/engine/webgpu/tasks.ts writes the table. The host puts MODEL, LANES and ROWS before this file.

// Posts that lie together in a page. Offsets count items of the buffer that they point into.
struct Part {
  at: u32,
  count: u32,
  terms: u32,  // their graph's numbers, in the same page
  first: u32,  // the first one's index in its set
  out: u32,    // as heads, their sums; as tails, their sorted keys
  prefix: u32, // as tails, their prefix sums
}

struct Task {
  endGroup: u32,
  dim: u32,
  heads: Part,
  tails: Part,
  role: u32,
  span: u32,    // tails a workgroup
  partial: u32, // where its partial sums go
}

// What the tails are to the heads. OWN is a chain through the heads' own set, where a post skips itself.
const ACCEPT = 0u;
const REJECT = 1u;
const POOL = 2u;
const OWN = 3u;

// The host cuts long runs into several dispatches. Each kernel says what it takes in `args`.
struct Dispatch {
  args: vec4u,
  firstGroup: u32,
  tasks: u32,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
@group(0) @binding(1) var<storage> tasks: array<Task>;

// A workgroup's task, and its place among that task's workgroups.
struct Share {
  task: Task,
  group: u32,
}

fn shareOf(workgroup: vec3u) -> Share {
  let group = dispatch.firstGroup + workgroup.x;
  var low = 0u;
  var high = dispatch.tasks - 1u;
  var start = 0u;
  while (low < high) {
    let middle = (low + high) / 2u;
    let end = tasks[middle].endGroup;
    if (end <= group) {
      low = middle + 1u;
      start = end;
    } else {
      high = middle;
    }
  }
  return Share(tasks[low], group - start);
}

fn ceilDiv(a: u32, b: u32) -> u32 {
  return (a + b - 1u) / b;
}
