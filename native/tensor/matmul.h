// Products of float32 matrices of any size, cut into blocks that fit the cache.
#pragma once

#include "activations.h"
#include "copies.h"
#include "products.h"
#include "sharing.h"

// It is fixed, as it decides how sums round.
constexpr size_t kDepth = 384;
// A block of `b` has about this many numbers.
constexpr size_t kBlockNumbers = 48 * 1024;
// The rows of `a` that are copied at once. An odd number of cache lines apart, they do not crowd a few sets.
constexpr size_t kCopiedRows = 8 * kBandRows, kCopiedStride = kCopiedRows + 16;

inline Strided stackOf(const View& view, size_t stack) {
  return {view.data + stack * view.strides[1], ptrdiff_t(view.strides[2])};
}

// `b` is a view, or else `spans` has it as `packFloats` leaves it.
inline void multiplyBlock(const View& a, const View& b, const float* spans, Strided out, Strided addend, size_t stack,
                          Range rows, Range columns) {
  const size_t depth = a.columns(), mostDepth = std::min(depth, kDepth);
  const size_t width = std::min(roundUp(kBlockNumbers / mostDepth, kSpan), roundUp(columns.size(), kSpan));
  // A transposed `a` would use only a few numbers of each cache line that it fetches.
  const bool copiesA = a.strides[3] > 1 && a.strides[2] == 1;
  const size_t height = copiesA ? kCopiedRows : 2 * kCopiedRows;
  float* const copyOfB = workspace<float>(mostDepth * (width + kCopiedStride));
  float* const copyOfA = copyOfB + mostDepth * width;
  const ptrdiff_t spanWidth = spans ? kSpan : std::min(kSpan, roundUp(columns.size(), kLanes));

  for (size_t row = rows.from; row < rows.to; row += height) {
    for (size_t k = 0; k < depth; k += kDepth) {
      Product p{std::min(height, rows.to - row), std::min(kDepth, depth - k), 0, {}, {copyOfB, spanWidth}, {}};
      p.a = stackOf(a, stack).from(row, k * a.strides[3]);
      p.gap = a.strides[3];
      p.spanGap = (spans ? depth : p.depth) * kSpan;
      if (copiesA) {
        copyRows({p.a.data, p.gap}, p.depth, p.rows, {copyOfA, kCopiedStride});
        p.a = {copyOfA, 1};
        p.gap = kCopiedStride;
      }
      for (size_t column = columns.from; column < columns.to; column += width) {
        p.columns = std::min(width, columns.to - column);
        if (spans) p.b.data = const_cast<float*>(spans) + column * depth + k * kSpan;
        for (size_t at = 0; !spans && at < p.columns; at += kSpan) {
          copyMatrix(stackOf(b, stack).from(k, (column + at) * b.strides[3]), b.strides[3], p.depth,
                     std::min(kSpan, p.columns - at), {copyOfB + at * p.depth, spanWidth});
        }
        p.out = out.from(row, column);
        p.addend = k > 0 ? p.out : addend.data ? addend.from(row, column) : Strided{};
        multiply(p);
      }
    }
  }
}

inline void matmul(const View& out, const View& a, const View& b, const View& addend, const Call& call) {
  shareBlocks(call, out, 1 + a.columns() / kLanes, kBandRows, kSpan, [&](size_t stack, Range rows, Range columns) {
    const Strided result = stackOf(out, stack);
    Strided start = stackOf(addend, stack);
    if (addend && addend.strides[3] != 1) {
      for (size_t row = rows.from; row < rows.to; row++)
        for (size_t i = columns.from; i < columns.to; i++) result.row(row)[i] = start.row(row)[i * addend.strides[3]];
      start = result;
    }
    multiplyBlock(a, b, nullptr, result, start, stack, rows, columns);
  });
}

inline size_t packedFloats(size_t outputs, size_t inputs) { return roundUp(outputs, kSpan) * inputs; }

// Each span of outputs lies by itself, an input after an input.
inline void packFloats(float* spans, const View& matrix, const Call& call) {
  const size_t inputs = matrix.columns();
  share(call, matrix.rows(), inputs, kSpan, [&](size_t from, size_t to) {
    for (size_t output = from; output < to; output += kSpan) {
      copyMatrix({matrix.row(output), ptrdiff_t(matrix.strides[3])}, matrix.strides[2], inputs,
                 std::min(kSpan, to - output), {spans + output * inputs, kSpan});
    }
  });
}

// The arguments of the linear kernel. `bias` and `addend` may have no data.
struct Linear {
  View out, x;
  const float *packed, *bias;
  Strided addend;
  bool gelu;
};

inline void linearInFloats(const Linear& layer, const Call& call) {
  const View& out = layer.out;
  shareBlocks(call, out, 1 + layer.x.columns() / kLanes, kBandRows, kSpan, [&](size_t, Range rows, Range columns) {
    multiplyBlock(layer.x, {}, layer.packed, out.matrix(), layer.addend, 0, rows, columns);
    for (size_t row = rows.from; row < rows.to; row++) {
      for (size_t i = columns.from; i < columns.to; i += kLanes) {
        const size_t count = columns.to - i;
        const Vec y = loadPart(out.row(row) + i, count) + (layer.bias ? loadPart(layer.bias + i, count) : Vec{});
        storePart(out.row(row) + i, layer.gelu ? gelu<false>(y) : y, count);
      }
    }
  });
}
