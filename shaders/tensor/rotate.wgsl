fn visit(at: u32, row: u32, column: u32) {
  let half = args.headWidth / 2u;
  let turn = u32(positions(row)) * args.headWidth + column % half;
  let own = row * args.xStride + column;
  let isLow = column % args.headWidth < half;
  let partner = x(select(own - half, own + half, isLow)) * select(args.direction, -args.direction, isLow);
  set_out(at, x(own) * turns(turn) + partner * turns(turn + half));
}
