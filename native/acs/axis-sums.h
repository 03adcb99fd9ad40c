// One axis's share of the three sums of each head.
#pragma once

#include "sorted.h"

// The tails of a job on one axis: known Accept posts, known Reject posts, and the posts that chains pass through.
enum TailSet { kAccept, kReject, kChain, kTailSets };
using Columns = std::array<const Column*, kTailSets>;

struct AxisJob {
  const Lowering& lowering;
  Axis axis;
  Columns columns;
  bool sorted;
  const float* headKeys;
  const uint32_t* headOrder;  // The post behind each key, or null if they are in the posts' order.
  const float* ownKeys;       // If the heads are the chain: their keys as tails, in the posts' order. Else null.
};

// Heads are taken this many at a time.
constexpr size_t kMostHeads = 1024;

// Takes each head's link to itself out of its chain sum. `own` are the heads' keys as tails.
template <class Form>
void dropOwnLinks(const Heads& heads, const float* own, const Column& chain, const Tails& tails) {
  alignas(64) float terms[kMostHeads];
  for (size_t h = 0; h < heads.count; h += kLanes) {
    const Vec z = load(own + h) - chain.centre(), a = load(heads.a + h);
    Vec term = Form::term(a, a, z, z, z);
    if constexpr (Form::kBent) term = Form::term(a, load(heads.b + h), z, Form::tailT(z, tails.c), splat(tails.c));
    store(terms + h, term);
    addWide(heads.sums + h, -term);
  }
  if (!Form::kBent) return;

  // TransMS is quadratic, so an outlier's link to itself can drown all its others. Add those up again without it.
  const auto isDrowned = [&](size_t h) { return terms[h] > 16 * float(heads.sums[h]); };
  int anyDrowned = 0;
  for (size_t h = 0; h < heads.count; h++) anyDrowned |= isDrowned(h);
  for (size_t h = 0; anyDrowned && h < heads.count; h++) {
    if (!isDrowned(h)) continue;
    const size_t self = std::find(tails.z, tails.z + tails.count - 1, own[h]) - tails.z;
    heads.sums[h] = 0;
    addPairs<Form>(heads.slice(h, h + 1), tails, 0, self);
    addPairs<Form>(heads.slice(h, h + 1), tails, self + 1, tails.count);
  }
}

// Adds the axis's terms of heads [from, to) to `sums`, three for each post.
template <class Form>
void addAxisSums(const AxisJob& job, size_t from, size_t to, float* sums, const Call& call) {
  const size_t count = to - from, padded = roundUp(count, kLanes);
  const float* keys = job.headKeys + from;
  const uint32_t* order = job.headOrder ? job.headOrder + from : nullptr;
  alignas(64) float a[kMostHeads + kLanes], b[kMostHeads + kLanes], gathered[kMostHeads];
  // Towards Accept, towards Reject, and the chain under each relation.
  alignas(64) double totals[4][kMostHeads + kLanes];
  for (double* total : totals) std::fill_n(total, padded + kLanes, 0);
  store(a + padded, Vec{});
  store(b + padded, Vec{});

  const float* own = job.lowering.symmetric() || !job.ownKeys ? keys : job.ownKeys + from;
  if (job.ownKeys && order && !job.lowering.symmetric()) {
    for (size_t h = 0; h < padded; h++) gathered[h] = h < count ? job.ownKeys[order[h]] : 0;
    own = gathered;
  }

  for (size_t relation = job.axis.firstRelation; relation < job.axis.endRelation; relation++) {
    const float r = job.lowering.r(relation, job.axis.coordinate), alpha = job.lowering.alpha(relation);
    if constexpr (Form::kBent)
      for (size_t h = 0; h < count; h += kLanes) store(b + h, Form::headB(load(keys + h), r, alpha));
    for (size_t set = 0; set < kTailSets; set++) {
      const Column* column = job.columns[set];
      if (!column || column->count() == 0) continue;
      const float centre = column->centre();
      for (size_t h = 0; h < count; h += kLanes) store(a + h, Form::headA(load(keys + h) - centre, r));
      // Equation 1: agreeing with an Accept post, or disagreeing with a Reject post, speaks for Accept.
      const Heads heads{a, b, totals[set == kChain ? 2 + relation : set ^ relation], count};
      const Tails tails = column->tails(relation);
      job.sorted ? addSortedSums<Form>(heads, tails) : addTiledSums<Form>(heads, tails, call);
      if (set == kChain && job.ownKeys) dropOwnLinks<Form>(heads, own, *column, tails);
    }
  }

  alignas(64) float shares[3][kMostHeads];
  for (size_t h = 0; h < count; h += kWideLanes) {
    const Wide accept = load(totals[0] + h), reject = load(totals[1] + h);
    storeNarrow(shares[0] + h, accept + reject);
    storeNarrow(shares[1] + h, accept - reject);
    storeNarrow(shares[2] + h, load(totals[2] + h) + load(totals[3] + h));
  }
  const auto addTo = [&](float* three, size_t h) {
    for (size_t i = 0; i < 3; i++) three[i] += Form::kSign * shares[i][h];
  };
  if (order) {
    constexpr size_t kAhead = 24;
    for (size_t h = 0; h < count; h++) {
      if (h + kAhead < count) __builtin_prefetch(sums + 3 * size_t(order[h + kAhead]), 1);
      addTo(sums + 3 * size_t(order[h]), h);
    }
  } else {
    for (size_t h = 0; h < count; h++) addTo(sums + 3 * (from + h), h);
  }
}
