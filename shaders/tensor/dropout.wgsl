fn visit(at: u32, row: u32, column: u32) {
  set_out(at, x(at) * dropoutFactor(at));
}
