// Products of small or thin float32 matrices.
#pragma once

#include "../simd.h"

constexpr size_t kRows = 4, kSpan = 2 * kLanes;

// `Rows` rows of a × b, and `Count` times as many columns as `Lanes` has. The last of the `rows` that `a` has stands in
// for any that it lacks. `put` takes each sum, with its row and its place along the row.
template <class Lanes, size_t Count, size_t Rows = kRows>
ALWAYS_INLINE void productTile(Strided a, size_t gap, size_t rows, size_t depth, Strided b, auto put) {
  constexpr size_t kWidth = sizeof(Lanes) / sizeof(float);
  const float* left[Rows];
  UNROLLED for (size_t r = 0; r < Rows; r++) left[r] = a.row(std::min(r, rows - 1));
  Lanes sums[Rows * Count];
  UNROLLED for (Lanes& sum : sums) sum = Lanes{};
  _Pragma("GCC unroll 2") for (size_t k = 0; k < depth; k++) {
    Lanes right[Count];
    UNROLLED for (size_t v = 0; v < Count; v++) right[v] = loadLike(Lanes{}, b.row(k) + v * kWidth);
    UNROLLED for (size_t i = 0; i < Rows * Count; i++) sums[i] += right[i % Count] * left[i / Count][k * gap];
  }
  UNROLLED for (size_t i = 0; i < Rows * Count; i++) put(i / Count, i % Count * kWidth, sums[i]);
}

// out = a × b, for kRows rows of `a`, whose numbers are `gap` apart. `b` and `out` have room for whole spans.
inline void multiplyRows(Strided a, size_t gap, size_t rows, size_t depth, Strided b, size_t columns, Strided out) {
  for (size_t column = 0; column < columns; column += kSpan) {
    productTile<Vec, 2>(a, gap, rows, depth, b.from(0, column),
                        [&](size_t r, size_t at, Vec sum) { store(out.row(r) + column + at, sum); });
  }
}

// Covers as many of `columns` as whole tiles do, and gives the first that is left over.
template <class Lanes, size_t Count, size_t Rows>
ALWAYS_INLINE size_t multiplyColumns(Strided a, size_t gap, size_t rows, size_t depth, Strided b, Range columns,
                                     Strided out, bool add) {
  constexpr size_t kWidth = Count * sizeof(Lanes) / sizeof(float);
  const size_t end = columns.to - (columns.to - columns.from) % kWidth;
  for (size_t row = 0; row < rows && columns.from < end; row += Rows) {
    for (size_t column = columns.from; column < end; column += kWidth) {
      const auto put = [&](size_t r, size_t at, Lanes sum) {
        if (row + r >= rows) return;
        float* const to = out.row(row + r) + column + at;
        if (add) sum += loadLike(sum, to);
        std::memcpy(to, &sum, sizeof sum);
      };
      productTile<Lanes, Count, Rows>(a.from(row, 0), gap, rows - row, depth, b.from(0, column), put);
    }
  }
  return end;
}

// out = a × b, or out += a × b, for any shapes. Narrow tiles are taller, since it takes eight sums to keep a core busy.
inline void multiply(Strided a, size_t gap, size_t rows, size_t depth, Strided b, size_t columns, Strided out,
                     bool add) {
  size_t done = multiplyColumns<Vec, 2, kRows>(a, gap, rows, depth, b, {0, columns}, out, add);
  done = multiplyColumns<Vec, 1, 2 * kRows>(a, gap, rows, depth, b, {done, columns}, out, add);
  multiplyColumns<float, 1, kRows>(a, gap, rows, depth, b, {done, columns}, out, add);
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
