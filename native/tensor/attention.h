// Attention in float32, a sequence at a time. Queries lie across the lanes, so the softmax never sums within a vector.
#pragma once

#include "curves.h"
#include "products.h"

// Turns a vector of columns into weights, and gives each one's sum.
inline Vec exponentiate(Strided scores, size_t rows, float factor) {
  Vec highs = load(scores.data), sums{};
  for (size_t row = 1; row < rows; row++) highs = max(highs, load(scores.row(row)));
  for (size_t row = 0; row < rows; row++) {
    const Vec weights = exp2((load(scores.row(row)) - highs) * (factor * kLog2E));
    store(scores.row(row), weights);
    sums += weights;
  }
  return sums;
}

class Head {
 public:
  Head(const Attention& attention, size_t longest)
      : a_(attention),
        width_(a_.keys.columns / a_.heads),
        longest_(longest),
        // An odd number of spans, so that a column does not crowd one set of the cache.
        room_((ceilDiv(longest + kRows, kSpan) | 1) * kSpan),
        queries_(width_, room_),
        scores_(room_, room_),
        mixed_(width_ + kRows, room_),
        terms_(kRows, room_),
        distanceKeys_(relative() ? width_ : 0, 2 * room_ + kSpan),
        distanceQueries_(relative() ? width_ : 0, distanceKeys_.stride),
        byQuery_(relative() ? room_ : 0, room_),
        byKey_(relative() ? room_ : 0, room_) {}

  void choose(size_t head) {
    column_ = head * width_;
    if (!relative()) return;
    const size_t first = a_.distanceKeys.rows / 2 - longest_, count = 2 * longest_ - 1;
    transpose(part(a_.distanceKeys, first), count, width_, distanceKeys_.from(0, kRows));
    transpose(part(a_.distanceQueries, first), count, width_, distanceQueries_.from(0, kRows));
  }

  // The sequence's `length` tokens start at row `start`, and its `count` queries at `first`.
  void attend(size_t start, size_t length, size_t first, size_t count, Matrix out) {
    weigh(start, length, first, count);
    const Strided values = part(a_.values, start);
    for (size_t k = 0; k < width_; k += kRows)
      multiplyRows({values.data + k, 1}, values.stride, width_ - k, length, scores_, count, mixed_.from(k, 0));
    for (size_t k = 0; k < width_; k++)
      for (size_t i = 0; i < count; i += kLanes)
        store(mixed_.row(k) + i, load(mixed_.row(k) + i) * load(terms_.data + i));
    transpose(mixed_, width_, count, part(out, first));
  }

 protected:
  struct Scratch : Strided {
    Scratch(size_t rows, size_t columns) : Strided{nullptr, columns}, memory(rows * columns + 16) {
      data = reinterpret_cast<float*>(roundUp(uintptr_t(memory.data()), 64));
    }
    std::vector<float> memory;
  };

  bool relative() const { return a_.distanceKeys.rows > 0; }
  Strided part(Matrix m, size_t row) const { return {m.row(row) + column_, m.columns}; }

  // Leaves each key's weights in a row of `scores_`, and the inverse of each query's sum of them in `terms_`.
  void weigh(size_t start, size_t length, size_t first, size_t count) {
    against(part(a_.keys, start), length, part(a_.queries, first), count, scores_);
    if (relative()) addDistances(start, length);
    for (size_t key = 1; a_.causal && key < length; key++) std::fill_n(scores_.row(key), key, -INFINITY);
    for (size_t i = 0; i < count; i += kLanes)
      store(terms_.data + i, 1 / exponentiate(scores_.from(0, i), length, a_.factor));
  }

  // The products of `length` rows with `count` rows.
  void against(Strided keys, size_t length, Strided queries, size_t count, Strided out) {
    transpose(queries, count, width_, queries_);
    for (size_t key = 0; key < length; key += kRows)
      multiplyRows(keys.from(key, 0), 1, length - key, width_, queries_, count, out.from(key, 0));
  }

  // Gives `use` each token's products with its distances to all places. Those start a column before the last token's.
  void againstDistances(Strided tokens, size_t length, Strided table, auto use) {
    for (size_t at = 0; at < length; at += kRows) {
      multiplyRows(tokens.from(at, 0), 1, length - at, width_, table.from(0, longest_ - at), length + kRows - 1,
                   terms_);
      for (size_t r = 0; r < std::min(kRows, length - at); r++) use(at + r, terms_.row(r) + kRows - 1 - r);
    }
  }

  void addDistances(size_t start, size_t length) {
    againstDistances(part(a_.queries, start), length, distanceKeys_,
                     [&](size_t query, const float* terms) { std::copy_n(terms, length, byQuery_.row(query)); });
    transpose(byQuery_, length, length, byKey_);
    againstDistances(part(a_.keys, start), length, distanceQueries_, [&](size_t key, const float* terms) {
      for (size_t i = 0; i < length; i++) scores_.row(key)[i] += terms[i] + byKey_.row(key)[i];
    });
  }

  const Attention& a_;
  const size_t width_, longest_, room_;
  size_t column_ = 0;
  Scratch queries_, scores_, mixed_, terms_, distanceKeys_, distanceQueries_, byQuery_, byKey_;
};

// Calls `visit` as `Head::attend` is called, for each of these heads and each sequence.
template <class SomeHead>
void forEachSequence(const Attention& attention, Range heads, auto visit) {
  const auto& lengths = attention.lengths;
  const bool single = attention.queries.rows < attention.keys.rows;
  SomeHead head(attention, *std::max_element(lengths.begin(), lengths.end()));
  for (size_t at = heads.from; at < heads.to; at++) {
    head.choose(at);
    for (size_t sequence = 0, start = 0; sequence < lengths.size(); start += lengths[sequence++])
      visit(head, start, lengths[sequence], single ? sequence : start, single ? 1 : lengths[sequence]);
  }
}

inline void attend(const Attention& attention, Range heads, Matrix out) {
  forEachSequence<Head>(attention, heads, [&](Head& head, auto... places) { head.attend(places..., out); });
}
