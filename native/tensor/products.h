// Products of float32 matrices that are in the cache.
#pragma once

#include "../simd.h"

#if ISA_LANES == 16 || defined(__aarch64__)
constexpr size_t kRegisters = 32;
#else
constexpr size_t kRegisters = 16;
#endif

// The columns that are worked on at once.
constexpr size_t kSpanVectors = kRegisters / 8, kSpan = kSpanVectors * kLanes;

// out = a × b + addend. The rows of `b` can be read to whole vectors. `addend` may be `out`, or have no data.
struct Product {
  size_t rows, depth, columns;
  Strided a, b, out, addend = {};
  // Between two numbers in a row of `a`, and between two spans in a row of `b`.
  ptrdiff_t gap = 1, spanGap = kSpan;
};

// Each sum has its terms in the same order, whatever tile it falls in.
template <size_t Rows, size_t Vectors>
void multiplySpan(const Product& product, size_t from, size_t to, size_t column) {
  const Product p = product;
  for (size_t row = from; row < to; row += Rows) {
    const float* left[Rows];
    Vec sums[Rows][Vectors];
    UNROLLED for (size_t r = 0; r < Rows; r++) {
      left[r] = p.a.row(std::min(row + r, to - 1));
      UNROLLED for (Vec& sum : sums[r]) sum = Vec{};
    }
    const float* right = p.b.data + column / kSpan * p.spanGap;
    ptrdiff_t at = 0;
    _Pragma("GCC unroll 2") for (size_t k = 0; k < p.depth; k++, at += p.gap, right += p.b.stride) {
      Vec factors[Vectors];
      UNROLLED for (size_t v = 0; v < Vectors; v++) factors[v] = load(right + v * kLanes);
      UNROLLED for (size_t r = 0; r < Rows; r++) {
        UNROLLED for (size_t v = 0; v < Vectors; v++) sums[r][v] += factors[v] * left[r][at];
      }
    }
    UNROLLED for (size_t r = 0; r < Rows; r++) {
      if (row + r >= to) break;
      UNROLLED for (size_t v = 0; v < Vectors; v++) {
        const size_t first = column + v * kLanes, count = v + 1 < Vectors ? kLanes : p.columns - first;
        const Vec term = p.addend.data ? loadPart(p.addend.row(row + r) + first, count) : Vec{};
        storePart(p.out.row(row + r) + first, sums[r][v] + term, count);
      }
    }
  }
}

// Narrow tiles are taller, since it takes eight sums to keep a core busy. All their heights divide this.
constexpr size_t kBandRows = 24;

inline void multiply(const Product& p) {
  for (size_t row = 0; row < p.rows; row += kBandRows) {
    const size_t end = std::min(p.rows, row + kBandRows);
    for (size_t column = 0; column < p.columns; column += kSpan) {
      const size_t vectors = ceilDiv(p.columns - column, kLanes);
      if (vectors >= kSpanVectors)
        multiplySpan<6, kSpanVectors>(p, row, end, column);
      else if (vectors == 1)
        multiplySpan<8, 1>(p, row, end, column);
      else if constexpr (kSpanVectors > 2)
        (vectors == 2 ? multiplySpan<8, 2> : multiplySpan<8, 3>)(p, row, end, column);
    }
  }
}
