// Attention in float32, a sequence at a time. Queries lie across the lanes, so the softmax never sums within a vector.
#pragma once

#include "../kernels/simd.h"

constexpr size_t kRows = 4, kSpan = 2 * kLanes;

// A matrix that is a part of another, or has room past the end of each row.
struct Strided {
  float* data;
  size_t stride;

  float* row(size_t at) const { return data + at * stride; }
  Strided from(size_t first, size_t column) const { return {row(first) + column, stride}; }
};

// out = a × b, for kRows rows of `a`, whose last row stands in for any that it lacks, and whose numbers are `gap`
// apart. Columns go in whole spans.
inline void multiplyRows(Strided a, size_t gap, size_t rows, size_t depth, Strided b, size_t columns, Strided out) {
  const float* left[kRows];
  for (size_t r = 0; r < kRows; r++) left[r] = a.row(std::min(r, rows - 1));
  for (size_t column = 0; column < columns; column += kSpan) {
    Vec sums[kRows][2];
    UNROLLED for (size_t r = 0; r < kRows; r++) sums[r][0] = sums[r][1] = Vec{};
    _Pragma("GCC unroll 2") for (size_t k = 0; k < depth; k++) {
      const Vec first = load(b.row(k) + column), second = load(b.row(k) + column + kLanes);
      UNROLLED for (size_t r = 0; r < kRows; r++) {
        sums[r][0] += first * left[r][k * gap];
        sums[r][1] += second * left[r][k * gap];
      }
    }
    UNROLLED for (size_t r = 0; r < kRows; r++) {
      store(out.row(r) + column, sums[r][0]);
      store(out.row(r) + column + kLanes, sums[r][1]);
    }
  }
}

inline void transpose(Strided from, size_t rows, size_t columns, Strided to) {
  if (rows < 4 || columns < 4) {
    for (size_t row = 0; row < rows; row++)
      for (size_t column = 0; column < columns; column++) to.row(column)[row] = from.row(row)[column];
    return;
  }
  // The last block of each axis overlaps the one before.
  for (size_t r = 0; r < rows; r += 4) {
    for (size_t c = 0; c < columns; c += 4) {
      const size_t row = std::min(r, rows - 4), column = std::min(c, columns - 4);
      Four in[4];
      UNROLLED for (size_t i = 0; i < 4; i++) std::memcpy(&in[i], from.row(row + i) + column, sizeof(Four));
      UNROLLED for (size_t i = 0; i < 4; i++) {
        const Four turned{in[0][i], in[1][i], in[2][i], in[3][i]};
        std::memcpy(to.row(column + i) + row, &turned, sizeof turned);
      }
    }
  }
}

// 2^x for x up to 0, to six digits.
ALWAYS_INLINE Vec exp2(Vec x) {
  x = max(x, splat(-60));
  const Vec rounded = x + kRounder, f = x - (rounded - kRounder);
  Vec series = splat(1.32764721e-3f);
  for (const float term : {9.67554133e-3f, 5.55071327e-2f, .240221197f, .693146967f, 1.00000007f})
    series = series * f + term;
  return series * Vec((Ints(rounded) + 127) << 23);
}

// Turns a vector of columns into weights, and gives each one's sum.
inline Vec exponentiate(Strided scores, size_t rows, float factor) {
  Vec highs = load(scores.data), sums{};
  for (size_t row = 1; row < rows; row++) highs = max(highs, load(scores.row(row)));
  for (size_t row = 0; row < rows; row++) {
    const Vec weights = exp2((load(scores.row(row)) - highs) * (factor * 1.44269504f));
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
    transpose(part(a_.queries, first), count, width_, queries_);
    for (size_t key = 0; key < length; key += kRows)
      multiplyRows(part(a_.keys, start + key), 1, length - key, width_, queries_, count, scores_.from(key, 0));
    if (relative()) addDistances(start, length);
    for (size_t key = 1; a_.causal && key < length; key++) std::fill_n(scores_.row(key), key, -INFINITY);
    for (size_t i = 0; i < count; i += kLanes)
      store(terms_.data + i, 1 / exponentiate(scores_.from(0, i), length, a_.factor));
    const Strided values = part(a_.values, start);
    for (size_t k = 0; k < width_; k += kRows)
      multiplyRows({values.data + k, 1}, values.stride, width_ - k, length, scores_, count, mixed_.from(k, 0));
    for (size_t k = 0; k < width_; k++)
      for (size_t i = 0; i < count; i += kLanes)
        store(mixed_.row(k) + i, load(mixed_.row(k) + i) * load(terms_.data + i));
    transpose(mixed_, width_, count, part(out, first));
  }

 private:
  struct Scratch : Strided {
    Scratch(size_t rows, size_t columns) : Strided{nullptr, columns}, memory(rows * columns + 16) {
      data = reinterpret_cast<float*>(roundUp(uintptr_t(memory.data()), 64));
    }
    std::vector<float> memory;
  };

  bool relative() const { return a_.distanceKeys.rows > 0; }
  Strided part(Matrix m, size_t row) const { return {m.row(row) + column_, m.columns}; }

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

inline void attend(const Attention& attention, Matrix out) {
  const auto& lengths = attention.lengths;
  const bool single = attention.queries.rows < attention.keys.rows;
  Head head(attention, *std::max_element(lengths.begin(), lengths.end()));
  for (size_t at = 0; at < attention.heads; at++) {
    head.choose(at);
    for (size_t sequence = 0, start = 0; sequence < lengths.size(); start += lengths[sequence++])
      head.attend(start, lengths[sequence], single ? sequence : start, single ? 1 : lengths[sequence], out);
  }
}
