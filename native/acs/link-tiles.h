// Whole link scores, a tile at a time: tails in the lanes, a few heads broadcast. score and topK consume the tiles.
#pragma once

#include "forms.h"
#include "lowering.h"

// A panel is the tails of one tile.
constexpr size_t kPanel = 2 * kLanes;

template <class Form>
class LinkTiles {
 public:
  // Heads are taken this many at a time.
  static constexpr size_t kHeads = 48;

  LinkTiles(const Links& links, const Call& call)
      : links_(links),
        dim_(links.space.dim),
        lowering_(links.space, std::array{links.relation}, links.tails),
        tails_(panels() * panelSize()),
        c_(dim_) {
    for (size_t k = 0; k < dim_; k++) c_[k] = lowering_.r(0, k);
    call.forChunks(panels(), ceilDiv(2048, dim_), [&](size_t from, size_t to) {
      for (size_t panel = from; panel < to; panel++) lowerPanel(panel);
    });
  }

  size_t panels() const { return ceilDiv(links_.tails.count, kPanel); }

  // Calls take(head, first tail, scores of the panel's two halves). Each head meets its panels in order.
  template <class Take>
  void visit(size_t firstHead, size_t endHead, size_t firstPanel, size_t endPanel, const Call& call, Take take) const {
    const Buffer<float> heads = lowerHeads(firstHead, endHead);
    const size_t cached = ceilDiv(4096, panelSize());
    for (size_t from = firstPanel; from < endPanel; from += cached) {
      call.throwIfStopped();
      const size_t to = std::min(endPanel, from + cached);
      size_t h = firstHead;
      for (; h + kRows <= endHead; h += kRows) visitRows<kRows>(&heads[h - firstHead], h, from, to, take);
      for (; h < endHead; h++) visitRows<1>(&heads[h - firstHead], h, from, to, take);
    }
  }

 private:
  static constexpr size_t kTerms = Form::kBent ? 2 : 1, kRows = Form::kBent ? 3 : 4;

  size_t panelSize() const { return dim_ * kTerms * kPanel; }

  // Lays posts out as [coordinate][term][width], with the keys as their first term.
  void lowerKeys(const Posts& posts, size_t from, size_t to, Role role, float* out, size_t width) const {
    if (to - from < width) std::fill_n(out, dim_ * kTerms * width, 0);
    for (size_t k = 0; k < dim_; k += kAxisGroup)
      lowering_.lower(posts, from, to, role, k, out + k * kTerms * width, kTerms * width);
  }

  void lowerPanel(size_t panel) {
    float* out = &tails_[panel * panelSize()];
    const size_t from = panel * kPanel;
    lowerKeys(links_.tails, from, std::min(links_.tails.count, from + kPanel), Role::Tail, out, kPanel);
    if constexpr (Form::kBent) {
      for (size_t k = 0; k < dim_; k++, out += 2 * kPanel)
        for (size_t i = 0; i < kPanel; i += kLanes) store(out + kPanel + i, Form::tailT(load(out + i), c_[k]));
    }
  }

  Buffer<float> lowerHeads(size_t from, size_t to) const {
    Buffer<float> heads(dim_ * kTerms * kHeads);
    float* out = heads.data();
    lowerKeys(links_.heads, from, to, Role::Head, out, kHeads);
    for (size_t k = 0; k < dim_; k++, out += kTerms * kHeads) {
      for (size_t i = 0; i < kHeads; i += kLanes) {
        const Vec key = load(out + i);
        store(out + i, Form::headA(key, c_[k]));
        if constexpr (Form::kBent) store(out + kHeads + i, Form::headB(key, c_[k], lowering_.alpha(0)));
      }
    }
    return heads;
  }

  template <size_t kCount, class Take>
  ALWAYS_INLINE void visitRows(const float* heads, size_t firstHead, size_t from, size_t to, Take& take) const {
    const Vec sign = Form::kSign * (std::is_same_v<Form, Distance> ? hiddenOne() : splat(1));
    for (size_t panel = from; panel < to; panel++) {
      const float *tail = &tails_[panel * panelSize()], *head = heads;
      Vec scores[kCount][2] = {};
      for (size_t k = 0; k < dim_; k++, tail += kTerms * kPanel, head += kTerms * kHeads) {
        const Vec c = splat(c_[k]);
        for (size_t row = 0; row < kCount; row++) {
          const Vec a = splat(head[row]), b = splat(head[(kTerms - 1) * kHeads + row]);
          for (size_t half = 0; half < 2; half++) {
            const float* z = tail + half * kLanes;
            const Vec term = Form::term(a, b, load(z), load(z + (kTerms - 1) * kPanel), c);
            scores[row][half] += sign * term;
          }
        }
      }
#pragma GCC unroll 4
      for (size_t row = 0; row < kCount; row++) take(firstHead + row, panel * kPanel, scores[row][0], scores[row][1]);
    }
  }

  const Links& links_;
  size_t dim_;
  Lowering lowering_;
  Buffer<float> tails_, c_;
};
