fn visit(at: u32, block: u32, column: u32) {
  let count = select(0u, args.depth - block * BLOCK, column < args.columns);
  let strides = args.xStrides.zw;
  let own = blockOf(dot(vec2u(column, block * BLOCK), strides), strides.y, count);
  for (var i = 0u; i < 4u * CELLS; i++) {
    set_out(((block * CELLS + i / 4u) * args.width + column) * 4u + i % 4u, own.cells[i / 4u][i % 4u]);
  }
  set_out(args.rows * args.width * 4u * CELLS + at, bitcast<u32>(own.scale));
}
