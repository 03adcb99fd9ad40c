// How a kernel uses the threads. No kernel's numbers depend on where its work is cut.
#pragma once

#include "../simd.h"

// Work that touches fewer numbers than this is over before another thread could join in.
constexpr size_t kLeastShared = 1 << 15;

// How many pieces to cut work into that touches about so many numbers. Several for each thread even out their ends.
inline size_t piecesFor(const Call& call, size_t numbers) {
  const size_t threads = call.freeThreads();
  return threads == 1 ? 1 : std::clamp<size_t>(numbers / kLeastShared, 1, 4 * threads);
}

// Calls body(from, to) over [0, count), where each item touches about `cost` numbers. Pieces start at multiples of
// `unit`.
void share(const Call& call, size_t count, size_t cost, size_t unit, auto body) {
  const size_t size = roundUp(ceilDiv(count, piecesFor(call, count * cost)), unit);
  call.forEach(ceilDiv(count, size), [&](size_t i) { body(i * size, std::min(count, (i + 1) * size)); });
}

struct Range {
  size_t from, to;
  size_t size() const { return to - from; }
};

// Calls body(stack, rows, columns) over stacked matrices, each of whose entries costs `cost`. Columns are cut only
// where there are too few rows, as each piece then prepares the same rows again.
void shareBlocks(const Call& call, const View& out, size_t cost, size_t rowUnit, size_t columnUnit, auto body) {
  const size_t stacks = out.dims[1];
  const size_t pieces = ceilDiv(piecesFor(call, out.size() * cost), stacks);
  const size_t height = roundUp(ceilDiv(out.rows(), std::clamp<size_t>(out.rows() / 96, 1, pieces)), rowUnit);
  const size_t down = ceilDiv(out.rows(), height);
  const size_t threads = std::min(pieces, call.freeThreads());
  const size_t width = roundUp(ceilDiv(out.columns(), down >= 2 * threads ? 1 : threads), columnUnit);
  const size_t across = ceilDiv(out.columns(), width);
  call.forEach(stacks * down * across, [&](size_t i) {
    const size_t row = i / across % down * height, column = i % across * width;
    body(i / across / down, Range{row, std::min(out.rows(), row + height)},
         Range{column, std::min(out.columns(), column + width)});
  });
}

// This thread's working memory, with anything in it. It lasts until the next call.
template <class T>
T* workspace(size_t count) {
  return reinterpret_cast<T*>(onCacheLine(threadBuffer().reserve(ceilDiv(count * sizeof(T), sizeof(float)))));
}
