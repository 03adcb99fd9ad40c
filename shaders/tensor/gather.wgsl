// `table` is one page of the table. The first page's dispatch also writes the rows of zeros.

fn visit(at: u32, row: u32, column: u32) {
  let wanted = picks(row);
  let own = u32(wanted) - args.pageStart;
  if (own < args.pageRows) {
    set_out(at, table(own * args.width + column));
  } else if (wanted < 0 && args.pageStart == 0u) {
    set_out(at, 0.0);
  }
}
