// Row sums from sorted columns, for coordinates args.x up to args.y, a thread for each head.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
  let share = shareOf(workgroup);
  let task = share.task;
  let index = share.group * LANES + lane;
  if (index >= task.heads.count) { return; }

  let post = headOf(task.heads, index, task.dim);
  let holdsHead = task.role == OWN && task.heads.first == task.tails.first;
  var terms = vec2f();
  for (var k = dispatch.args.x; k < min(task.dim, dispatch.args.y); k++) {
    for (var relation = 0u; relation < 2u; relation++) {
      let column = columnOf(task.tails, k * COLUMNS_A_COORDINATE + relation % COLUMNS_A_COORDINATE);
      terms[relation] += columnSum(column, headAt(post, relation, k), relation, holdsHead);
    }
  }
  addSums(task, index, terms);
}
