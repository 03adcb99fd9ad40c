// Row sums by visiting every pair: heads in the lanes of a few vectors, tails broadcast one at a time.
#pragma once

#include "column.h"

// Some heads' terms for one relation on one axis, and where their sums go. All are padded by a vector.
struct Heads {
  const float *a, *b;
  double* sums;
  size_t count;

  Heads slice(size_t from, size_t to) const { return {a + from, b + from, sums + from, to - from}; }
};

// |u - v| = 2 max(u, v) - u - v, and the sums of u and of v need no pairs. That saves a distance one instruction in
// three, and spreads TransMS's four better over the processor's ports.
template <class Form>
struct Larger {
  static constexpr bool kBent = Form::kBent;
  static ALWAYS_INLINE Vec term(Vec a, Vec b, Vec z, Vec t, Vec c) {
    return kBent ? max(a * t + b * z, -c) : max(a, z);
  }
};

template <class Form>
constexpr bool kIsLarger = false;
template <class Form>
constexpr bool kIsLarger<Larger<Form>> = true;

// A float32 subtotal takes this many terms before it moves to float64.
constexpr size_t kTile = 256;

// As many vectors of heads as fit in sixteen registers, which is enough to hide the latency of their sums.
template <class Form>
constexpr size_t kMostVectors = Form::kBent ? 4 : 6;

template <class Form, size_t kVectors>
void addTiles(const Heads& heads, const Tails& tails, size_t from, size_t to) {
  Vec a[kVectors], b[kVectors] = {};
  for (size_t u = 0; u < kVectors; u++) {
    a[u] = load(heads.a + u * kLanes);
    if constexpr (Form::kBent) b[u] = load(heads.b + u * kLanes);
  }
  const Vec c = splat(tails.c);
  const Vec one = std::is_same_v<Form, Larger<Distance>> ? hiddenOne() : splat(1);
  const Ints inUse = laneNumbers() + int32_t((kVectors - 1) * kLanes) < int32_t(heads.count);

  for (size_t start = from; start < to; start += kTile) {
    const size_t end = std::min(to, start + kTile);
    Vec sums[kVectors] = {};
#pragma GCC unroll 2
    for (size_t j = start; j < end; j++) {
      const Vec z = splat(tails.z[j]), t = Form::kBent ? splat(tails.t[j]) : z;
      for (size_t u = 0; u < kVectors; u++) sums[u] += one * Form::term(a[u], b[u], z, t, c);
    }
    sums[kVectors - 1] = Vec(Ints(sums[kVectors - 1]) & inUse);
#pragma GCC unroll 8
    for (size_t u = 0; u < kVectors; u++) addWide(heads.sums + u * kLanes, kIsLarger<Form> ? 2 * sums[u] : sums[u]);
  }
}

template <class Form, size_t kVectors = kMostVectors<Form>>
ALWAYS_INLINE void addTilesOf(size_t vectors, const Heads& heads, const Tails& tails, size_t from, size_t to) {
  if (vectors == kVectors) return addTiles<Form, kVectors>(heads, tails, from, to);
  if constexpr (kVectors > 1) addTilesOf<Form, kVectors - 1>(vectors, heads, tails, from, to);
}

// Adds the terms of tails [from, to) to each head's sum, in an order that does not depend on the other heads.
template <class Form>
void addPairs(const Heads& heads, const Tails& tails, size_t from, size_t to) {
  constexpr size_t kMost = kMostVectors<Form>;
  for (size_t h = 0; h < heads.count;) {
    // A last lone vector would wait on its own additions, so the last two rounds share theirs.
    const size_t left = ceilDiv(heads.count - h, kLanes);
    const size_t vectors = left <= kMost ? left : std::min(kMost, (left + 1) / 2);
    const size_t end = std::min(heads.count, h + vectors * kLanes);
    addTilesOf<Form>(vectors, heads.slice(h, end), tails, from, to);
    h = end;
  }
}

template <class Form>
void addTiledSums(const Heads& heads, const Tails& tails, const Call& call) {
  constexpr bool kByLarger = !std::is_same_v<Form, Product>;
  constexpr size_t kStretch = 1 << 14;
  for (size_t from = 0; from < tails.count; from += kStretch) {
    call.throwIfStopped();
    addPairs<std::conditional_t<kByLarger, Larger<Form>, Form>>(heads, tails, from,
                                                                std::min(tails.count, from + kStretch));
  }
  if constexpr (kByLarger) {
    const double count = tails.count, z = tails.zTotal, t = tails.tTotal, c = tails.c;
    for (size_t h = 0; h < heads.count; h += kWideLanes) {
      const Wide a = loadWide(heads.a + h);
      const Wide linear = Form::kBent ? a * t + loadWide(heads.b + h) * z - count * c : count * a + z;
      store(heads.sums + h, load(heads.sums + h) - linear);
    }
  }
}
