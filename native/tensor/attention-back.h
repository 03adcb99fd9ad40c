// Attention's gradients. The weights are worked out again, which costs less than keeping them.
#pragma once

#include "attention.h"

class HeadBack : public Head {
 public:
  using Head::Head;

  void pull(size_t start, size_t length, size_t first, size_t count, const AttentionGradients& d) {
    weigh(start, length, first, count);
    against(part(a_.values, start), length, part(d.out, first), count, slopes_);
    for (size_t i = 0; i < count; i += kLanes) throughSoftmax(i, length);
    const Strided keys = part(d.keys, start), queries = part(d.queries, first), byQuery{slopes_.data, 1};
    multiply(scores_, 1, length, count, part(d.out, first), width_, part(d.values, start), false);
    multiply(slopes_, 1, length, count, part(a_.queries, first), width_, keys, false);
    multiply(byQuery, room_, count, length, part(a_.keys, start), width_, queries, false);
    if (!relative()) return;
    addFromDistances(slopes_, 1, length, a_.distanceQueries, keys);
    addFromDistances(byQuery, room_, length, a_.distanceKeys, queries);
  }

 private:
  // For a vector of queries: makes their weights sum to one, and turns the weights' gradients into the scores'.
  void throughSoftmax(size_t i, size_t length) {
    Vec mean{};
    for (size_t key = 0; key < length; key++) {
      const Vec weights = load(scores_.row(key) + i) * load(terms_.data + i);
      store(scores_.row(key) + i, weights);
      mean += weights * load(slopes_.row(key) + i);
    }
    for (size_t key = 0; key < length; key++)
      store(slopes_.row(key) + i, (load(slopes_.row(key) + i) - mean) * load(scores_.row(key) + i) * a_.factor);
  }

  // Each token's rows of `table` start one before the last token's, so shifted slopes let kRows share a product.
  void addFromDistances(Strided slopes, size_t gap, size_t length, Matrix table, Strided out) {
    for (size_t at = 0; at < length; at += kRows) {
      const size_t rows = std::min(kRows, length - at), depth = length + rows - 1;
      for (size_t r = 0; r < rows; r++) {
        std::fill_n(terms_.row(r), depth, 0.f);
        for (size_t i = 0; i < length; i++) terms_.row(r)[rows - 1 - r + i] = slopes.row(at + r)[i * gap];
      }
      multiply(terms_, 1, rows, depth, part(table, table.rows / 2 - at - rows), width_, out.from(at, 0), true);
    }
  }

  Scratch slopes_{room_, room_};
};

inline void attendBack(const Attention& attention, Range heads, const AttentionGradients& gradients) {
  forEachSequence<HeadBack>(attention, heads, [&](HeadBack& head, auto... places) { head.pull(places..., gradients); });
}
