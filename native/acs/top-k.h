// Each head's k best tails, kept while the tiles go by.
#pragma once

#include "link-tiles.h"

// One head's best tails. A few are kept in order. Many pile up unordered, and are cut back to k when there are enough
// to pay for it.
class Best {
 public:
  void start(size_t k) {
    k_ = k;
    candidates_.reserve(2 * k);
    if (k <= kFew) std::fill_n(candidates_.data(), size_ = k, rank(bar_, UINT32_MAX));
  }

  // A later tail must score above this. Being later, it loses ties.
  float bar() const { return bar_; }

  void offer(float score, uint32_t tail) {
    if (score <= bar_) return;
    uint64_t candidate = rank(score, tail), *all = candidates_.data();
    if (k_ > kFew) {
      all[size_++] = candidate;
      if (size_ == 2 * k_) cut();
      return;
    }
    for (size_t i = k_ - 1; i > 0; i--) all[i] = std::max(all[i - 1], std::min(all[i], candidate));
    all[0] = std::min(all[0], candidate);
    bar_ = scoreOf(all[k_ - 1]);
  }

  void write(uint32_t* indices, float* scores) {
    if (size_ > k_) cut();
    std::sort(candidates_.data(), candidates_.data() + size_);
    for (size_t i = 0; i < size_; i++) {
      indices[i] = uint32_t(candidates_[i]);
      scores[i] = scoreOf(candidates_[i]);
    }
  }

 private:
  static constexpr size_t kFew = 32;

  // One number that is lower for a higher score, and then for a lower index. Adding 0 turns -0 into 0.
  static uint64_t rank(float score, uint32_t tail) { return uint64_t(~ordinalOf(score + 0.f)) << 32 | tail; }
  static float scoreOf(uint64_t rank) { return floatOf(~uint32_t(rank >> 32)); }

  void cut() {
    std::nth_element(candidates_.data(), candidates_.data() + k_ - 1, candidates_.data() + size_);
    size_ = k_;
    bar_ = scoreOf(candidates_[k_ - 1]);
  }

  Buffer<uint64_t> candidates_;
  size_t k_ = 0, size_ = 0;
  float bar_ = -std::numeric_limits<float>::infinity();
};

inline void topK(const Links& links, size_t k, uint32_t* indices, float* scores, const Call& call) {
  const size_t heads = links.heads.count, tails = links.tails.count;
  preferHugePages(indices, heads * k * sizeof *indices);
  preferHugePages(scores, heads * k * sizeof *scores);
  withForm(links.space.model, [&]<class Form>(Form) {
    constexpr size_t kHeads = LinkTiles<Form>::kHeads;
    const LinkTiles<Form> tiles(links, call);
    call.forChunks(heads, std::min(kHeads, ceilDiv(heads, call.threads())), [&](size_t from, size_t to) {
      Best best[kHeads];
      for (size_t h = from; h < to; h++) best[h - from].start(k);
      tiles.visit(from, to, 0, tiles.panels(), call, [&](size_t head, size_t tail, Vec first, Vec second) {
        Best& own = best[head - from];
        const Vec bar = splat(own.bar());
        if (__builtin_expect(!lanesAbove(max(first, second), bar), 1)) return;
        float both[kPanel];
        store(both, first);
        store(both + kLanes, second);
        for (uint32_t lanes = lanesAbove(first, bar) | lanesAbove(second, bar) << kLanes; lanes; lanes &= lanes - 1) {
          const size_t lane = __builtin_ctz(lanes);
          if (tail + lane < tails) own.offer(both[lane], tail + lane);
        }
      });
      for (size_t h = from; h < to; h++) {
        call.throwIfStopped();
        best[h - from].write(indices + h * k, scores + h * k);
      }
      call.finished(double(from) / heads, double(to) / heads);
    });
  });
}
