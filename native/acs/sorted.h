// Row sums of sorted heads over sorted tails, without visiting most pairs.
//
// A term is the absolute value of g, which is linear in the tail's numbers. Over a stretch of tails where g keeps one
// sign, the terms add up from prefix sums. Neighbouring heads have nearly the same stretches, so they are found for a
// run of heads at once. Tails whose sign differs within the run stay open: the run is split and they are looked at
// again, until so few are left that the tiled kernel is quicker. One head leaves a few blocks open at most, so the
// time is O(n log n) whatever the values.
#pragma once

#include "tiled.h"

// The first place in [from, to) where `holds` fails, if it holds up to some place and fails from there on.
template <class Test>
ALWAYS_INLINE size_t firstFailing(size_t from, size_t to, Test holds) {
  if (from >= to) return from;
  for (size_t size = to - from; size > 1; size -= size / 2) from += holds(from + size / 2 - 1) ? size / 2 : 0;
  return from + holds(from);
}

template <class Form>
class SortedSums {
 public:
  explicit SortedSums(const Tails& tails) : tails_(tails) {}

  void add(const Heads& heads) {
    open_.assign({{0, ceilDiv(tails_.count, kBlock)}});
    solve(heads, 0, {});
  }

 private:
  // Blocks of tails. Edge j is the first tail of block j, or the last tail; block j lies between edges j and j + 1.
  struct Stretch {
    size_t from, to;
  };

  // Sums over the settled tails, each with the sign of its g.
  struct Settled {
    double t = 0, z = 0, count = 0;
  };

  // A run of heads, by the bounds of their terms.
  struct Run {
    Interval a, b;
    Settled settled;
  };

  size_t edge(size_t j) const { return std::min(j * kBlock, tails_.count - 1); }
  size_t tailsBefore(size_t j) const { return std::min(j * kBlock, tails_.count); }

  // The open stretches of this run are open_[first] onwards.
  void solve(const Heads& heads, size_t first, Settled settled) {
    Run run{{}, {}, settled};
    if constexpr (Form::kBent) run.b = intervalOf(heads.b, heads.count);
    const float firstA = heads.a[0], lastA = heads.a[heads.count - 1];
    run.a = {std::min(firstA, lastA), std::max(firstA, lastA)};
    const size_t end = open_.size();
    for (size_t i = first; i < end; i++) narrow(run, open_[i]);

    size_t openTails = 0;
    for (size_t i = end; i < open_.size(); i++) openTails += (open_[i].to - open_[i].from) * kBlock;
    const size_t vectors = ceilDiv(heads.count, kLanes), steps = vectors * openTails;
    if (heads.count == 1 || openTails <= 3 * kBlock || steps <= kMostSteps) {
      finish(heads, end, run.settled);
    } else {
      // Both the heads and the open tails of a piece shrink with it.
      const size_t pieces = std::clamp<size_t>(std::sqrt(float(steps) / kMostSteps) + 1, 2, 8);
      const size_t size = vectors > 1 ? ceilDiv(vectors, pieces) * kLanes : ceilDiv(heads.count, pieces);
      for (size_t h = 0; h < heads.count; h += size)
        solve(heads.slice(h, std::min(heads.count, h + size)), end, run.settled);
    }
    open_.resize(end);
  }

  void finish(const Heads& heads, size_t first, Settled settled) const {
    const double constant = Form::kBent ? tails_.c * settled.count : -settled.z;
    const auto linear = [&](auto a, auto b) {
      return constant + (Form::kBent ? a * settled.t + b * settled.z : a * settled.count);
    };
    const float* b = Form::kBent ? heads.b : heads.a;
    size_t h = 0;
    for (; h + kWideLanes <= heads.count; h += kWideLanes)
      store(heads.sums + h, load(heads.sums + h) + linear(loadWide(heads.a + h), loadWide(b + h)));
    for (; h < heads.count; h++) heads.sums[h] += linear(double(heads.a[h]), double(b[h]));
    for (size_t i = first; i < open_.size(); i++)
      addPairs<Form>(heads, tails_, tailsBefore(open_[i].from), tailsBefore(open_[i].to));
  }

  void settle(Run& run, size_t from, size_t to, double sign) const {
    run.settled.z += sign * (tails_.zPrefix[to] - tails_.zPrefix[from]);
    if constexpr (Form::kBent) run.settled.t += sign * (tails_.tPrefix[to] - tails_.tPrefix[from]);
    run.settled.count += sign * int64_t(tailsBefore(to) - tailsBefore(from));
  }

  // Settles a stretch from both ends. Each test says whether an edge has the sign of its end for the whole run.
  template <class Left, class Right>
  void settleEnds(Run& run, Stretch stretch, double leftSign, Left left, Right right) {
    const size_t from = firstFailing(stretch.from, stretch.to, [&](size_t j) { return left(edge(j + 1)); });
    const size_t to = std::max(from, firstFailing(stretch.from, stretch.to, [&](size_t j) { return !right(edge(j)); }));
    settle(run, stretch.from, from, leftSign);
    settle(run, to, stretch.to, -leftSign);
    if (from < to) open_.push_back({from, to});
  }

  // Settles what it can of a stretch, and adds the rest to open_.
  void narrow(Run& run, Stretch stretch) {
    if constexpr (Form::kBent) {
      narrowBent(run, stretch);
    } else {
      const float* z = tails_.z;
      const Interval a = run.a;
      settleEnds(
          run, stretch, 1, [=](size_t i) { return z[i] <= a.low; }, [=](size_t i) { return z[i] >= a.high; });
    }
  }

  static Interval product(Interval x, float low, float high) {
    const float a = x.low * low, b = x.low * high, c = x.high * low, d = x.high * high;
    return {std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d))};
  }

  // On one side of zero, t and z share a sign, so all the run's g lie between two curves of the same kind. There the
  // slope of each is monotone, so each turns once at most. Between turns, signs change once at most.
  void narrowBent(Run& run, Stretch stretch) {
    if (stretch.from == stretch.to) return;
    const float *z = tails_.z, *t = tails_.t, c = tails_.c;
    const size_t first = edge(stretch.from), last = edge(stretch.to);
    if (stretch.to - stretch.from == 1) {
      const Interval at = product(run.a, t[first], t[last]), bz = product(run.b, z[first], z[last]);
      if (at.low + bz.low + c >= 0) return settle(run, stretch.from, stretch.to, 1);
      if (at.high + bz.high + c <= 0) return settle(run, stretch.from, stretch.to, -1);
      return open_.push_back(stretch);
    }

    const auto splitWhereChanges = [&](auto test) {
      const bool atFirst = test(first);
      if (atFirst == test(last)) return false;
      const size_t j =
          firstFailing(stretch.from, stretch.to - 1, [&](size_t j) { return test(edge(j + 1)) == atFirst; });
      for (const Stretch part : {Stretch{stretch.from, j}, {j, j + 1}, {j + 1, stretch.to}}) narrowBent(run, part);
      return true;
    };
    if (splitWhereChanges([=](size_t i) { return z[i] < 0; })) return;

    struct Curve {
      float a, b;
    } lower{run.a.low, run.b.low}, upper{run.a.high, run.b.high};
    if (z[first] < 0) std::swap(lower, upper);
    for (const Curve g : {lower, upper})
      if (splitWhereChanges([=](size_t i) { return g.a * std::abs(c) * (1 - t[i] * t[i]) + g.b > 0; })) return;

    const auto positive = [=](size_t i) { return lower.a * t[i] + (lower.b * z[i] + c) >= 0; };
    const auto negative = [=](size_t i) { return upper.a * t[i] + (upper.b * z[i] + c) <= 0; };
    const auto never = [](size_t) { return false; };
    const bool positiveFirst = positive(first), positiveLast = positive(last);
    const bool negativeFirst = negative(first), negativeLast = negative(last);
    if (positiveFirst && positiveLast) return settle(run, stretch.from, stretch.to, 1);
    if (negativeFirst && negativeLast) return settle(run, stretch.from, stretch.to, -1);
    // The curves may slope opposite ways, so a test is only asked of the end where it holds.
    if (positiveFirst && negativeLast) return settleEnds(run, stretch, 1, positive, negative);
    if (negativeFirst && positiveLast) return settleEnds(run, stretch, -1, negative, positive);
    if (positiveFirst) return settleEnds(run, stretch, 1, positive, never);
    if (negativeFirst) return settleEnds(run, stretch, -1, negative, never);
    if (positiveLast) return settleEnds(run, stretch, -1, never, positive);
    if (negativeLast) return settleEnds(run, stretch, 1, never, negative);
    open_.push_back(stretch);
  }

  // Steps of the tiled kernel that cost about as much as one more split.
  static constexpr size_t kMostSteps = 384;

  const Tails& tails_;
  std::vector<Stretch> open_;
};

template <class Form>
void addSortedSums(const Heads& heads, const Tails& tails) {
  if constexpr (std::is_same_v<Form, Product>) {
    for (size_t h = 0; h < heads.count; h++) heads.sums[h] += heads.a[h] * tails.zTotal;
  } else {
    SortedSums<Form>(tails).add(heads);
  }
}
