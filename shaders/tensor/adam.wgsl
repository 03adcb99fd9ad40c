// The weight and its moments are one page of each.

fn visit(at: u32, row: u32, column: u32) {
  var own = row;
  if (has_picks()) { own = u32(picks(row)); }
  own -= args.pageStart;
  if (own >= args.pageRows || (bitcast<u32>(squares(0u)) & EXPONENT) == EXPONENT) { return; }
  let place = own * args.width + column;
  let slope = gradient(at) * args.maxNorm / max(args.maxNorm, sqrt(squares(0u)));
  let mean = firstMoment(place) + args.firstRate * (slope - firstMoment(place));
  let square = secondMoment(place) + args.secondRate * (slope * slope - secondMoment(place));
  set_firstMoment(place, mean);
  set_secondMoment(place, square);
  set_weight(place, weight(place) * args.keep - args.size * mean / (sqrt(square) + args.epsilon));
}
