// Tiled TransMS sums over a batch's own chain. A link scores the same both ways, so one visit serves both its posts.
//
// With q(x) = α/2 - tanh(r x)/x, a term is |x| |z| |u - v|, where u = r/(x z) + q(z) and v = -q(x). As in tiled.h only
// max(u, v) is summed pair by pair, with the earlier post as x. That is seven instructions for four terms.
#pragma once

#include "column.h"

class MirroredSums {
 public:
  // Below this many posts, the extra passes cost more than the visits that they save.
  static bool suits(const float* keys, size_t count) {
    return count >= 256 && std::all_of(keys, keys + count, [](float key) { return std::abs(key) >= kLeastKey; });
  }

  MirroredSums(const float* keys, size_t count, const Lowering& lowering, size_t coordinate)
      // The spare groups keep the arrays from falling into the same cache sets.
      : count_(count), stride_(roundUp(count, kGroup) + 5 * kGroup), terms_(kTerms * stride_) {
    for (size_t i = 0; i < stride_; i += kLanes) {
      // Padding has a size of zero, and so adds nothing.
      const Ints real = laneNumbers() + int32_t(i) < int32_t(count);
      const Vec key = real ? load(keys + std::min(i, count)) : splat(1);
      store(term(kSize) + i, real ? abs(key) : Vec{});
      store(term(kInverse) + i, 1 / key);
      for (size_t relation = 0; relation < 2; relation++) {
        const float r = lowering.r(relation, coordinate);
        store(term(kQ + relation) + i, lowering.alpha(relation) / 2 - tanh(key * r) / key);
        store(term(kROver + relation) + i, r * (1 / key));
      }
    }
  }

  // Calls take(post, sum of its terms with all others, under both relations), and finished(from, to) with shares of
  // the work as they are done.
  template <class Take, class Finished>
  void run(const Call& call, Take take, Finished finished) const {
    // Each stripe has sums of its own. Their number depends on the posts alone, and so the result does.
    const size_t blocks = ceilDiv(count_, kHeads), stripes = std::clamp<size_t>(blocks / 2, 1, 16);
    const Buffer<double> sums(stripes * stride_);
    const auto shareBefore = [&](size_t block) { return 1 - std::pow(1 - double(block) / blocks, 2); };
    call.forEach(stripes, [&](size_t stripe) {
      double* own = &sums[stripe * stride_];
      std::fill_n(own, stride_, 0);
      for (size_t block = 0; block < blocks; block++) {
        // Early blocks have more work, so they are dealt there and back.
        if (block % (2 * stripes) != stripe && block % (2 * stripes) != 2 * stripes - 1 - stripe) continue;
        for (size_t from = block * kHeads; from < count_; from += kTile) {
          call.throwIfStopped();
          addTile(block * kHeads, from, std::min(count_, from + kTile), own);
        }
        finished(shareBefore(block), shareBefore(block + 1));
      }
    });

    Moments before, after;
    for (size_t i = 0; i < count_; i++) after.add(postAt(i), 1);
    for (size_t i = 0; i < count_; i++) {
      const Post post = postAt(i);
      after.add(post, -1);
      double larger = 0;
      for (size_t stripe = 0; stripe < stripes; stripe++) larger += sums[stripe * stride_ + i];
      const double asHead = post.inverse * after.rOver + after.q - post.q * after.size;
      const double asTail = post.rOver * before.inverse + post.q * before.size - before.q;
      take(i, post.size * (2 * larger - asHead - asTail));
      before.add(post, 1);
    }
  }

 private:
  // Smaller keys could overflow r/(x z).
  static constexpr float kLeastKey = 1e-14f;
  static constexpr size_t kVectors = 2, kGroup = kVectors * kLanes, kHeads = 1024, kTile = 256;

  // A post's numbers: |x|, 1/x, and for each relation q(x) and r/x.
  enum : size_t { kSize, kInverse, kQ, kROver = kQ + 2, kTerms = kROver + 2 };
  float* term(size_t which) const { return &terms_[which * stride_]; }

  // The same in float64, with both relations added up.
  struct Post {
    double size, inverse, q, rOver;
  };

  Post postAt(size_t i) const {
    const auto both = [&](size_t which) { return double(term(which)[i]) + term(which + 1)[i]; };
    return {term(kSize)[i], term(kInverse)[i], both(kQ), both(kROver)};
  }

  // Sums over posts of their size, and of their size times each other number.
  struct Moments : Post {
    Moments() : Post{} {}
    void add(const Post& post, double sign) {
      const double weight = sign * post.size;
      size += weight;
      inverse += weight * post.inverse;
      q += weight * post.q;
      rOver += weight * post.rOver;
    }
  };

  // Visits tails [from, to) with those of the block's heads that come before them.
  void addTile(size_t firstHead, size_t from, size_t to, double* sums) const {
    Vec byTail[kTile];
    std::fill_n(byTail, to - from, Vec{});
    for (size_t head = firstHead; head < std::min(to, firstHead + kHeads); head += kGroup) {
      const size_t clear = std::clamp(head + kGroup, from, to);
      if (clear > from) addGroup<true>(head, head, clear, byTail + (head - from), sums);
      addGroup<false>(head, clear, to, byTail + (clear - from), sums);
    }
    for (size_t j = from; j < to; j++) sums[j] += addLanes(byTail[j - from]);
  }

  template <bool kOverlaps>
  void addGroup(size_t head, size_t from, size_t to, Vec* byTail, double* sums) const {
    Vec size[kVectors], inverse[kVectors], v[2][kVectors], byHead[kVectors] = {};
    for (size_t u = 0; u < kVectors; u++) {
      size[u] = load(term(kSize) + head + u * kLanes);
      inverse[u] = load(term(kInverse) + head + u * kLanes);
      for (size_t relation = 0; relation < 2; relation++)
        v[relation][u] = -load(term(kQ + relation) + head + u * kLanes);
    }
    const float *sizes = term(kSize), *q[] = {term(kQ), term(kQ + 1)}, *rOver[] = {term(kROver), term(kROver + 1)};
#pragma GCC unroll 2
    for (size_t j = from; j < to; j++) {
      Vec column = byTail[j - from];
      for (size_t u = 0; u < kVectors; u++) {
        Vec larger =
            max(inverse[u] * rOver[0][j] + q[0][j], v[0][u]) + max(inverse[u] * rOver[1][j] + q[1][j], v[1][u]);
        if (kOverlaps) larger = laneNumbers() + int32_t(head + u * kLanes) < int32_t(j) ? larger : Vec{};
        byHead[u] += larger * sizes[j];
        column += larger * size[u];
      }
      byTail[j - from] = column;
    }
#pragma GCC unroll 2
    for (size_t u = 0; u < kVectors; u++) addWide(sums + head + u * kLanes, byHead[u]);
  }

  size_t count_, stride_;
  Buffer<float> terms_;
};
