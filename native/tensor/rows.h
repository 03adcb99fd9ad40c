// Kernels that work a row at a time.
#pragma once

#include "sharing.h"

void forRows(const Call& call, const View& matrix, auto body) {
  share(call, matrix.rows(), matrix.columns(), 1, [&](size_t from, size_t to) {
    for (size_t row = from; row < to; row++) body(row);
  });
}

ALWAYS_INLINE float sumOf(const float* x, size_t count) {
  return sumOver(count, [=](size_t i, auto like) { return loadLike(like, x + i); });
}

ALWAYS_INLINE float sumOfProducts(const float* x, const float* y, size_t count) {
  return sumOver(count, [=](size_t i, auto like) { return loadLike(like, x + i) * loadLike(like, y + i); });
}

inline float reduceNumbers(const float* x, size_t count, Reduction kind) {
  if (kind == Reduction::Max) return intervalOf(x, count).high;
  if (kind == Reduction::Squares) return sumOfProducts(x, x, count);
  return sumOf(x, count) / (kind == Reduction::Mean ? count : 1);
}

inline void reduceRows(Strided x, size_t rows, size_t width, Reduction kind, float* __restrict out) {
  const auto fold = [&](float start, auto next) {
    std::fill_n(out, width, start);
    for (size_t row = 0; row < rows; row++)
      for (size_t i = 0; i < width; i++) out[i] = next(out[i], x.row(row)[i]);
  };
  if (kind == Reduction::Max)
    return fold(-INFINITY, [](float high, float value) { return high > value ? high : value; });
  if (kind == Reduction::Squares) return fold(0, [](float sum, float value) { return sum + value * value; });
  fold(0, std::plus<float>());
  for (size_t i = 0; kind == Reduction::Mean && i < width; i++) out[i] /= rows;
}

inline void reduce(const View& out, const View& x, const View& starts, Reduction kind, const Call& call) {
  const size_t even = x.rows() / out.rows();
  const auto startOf = [&](size_t segment) { return starts ? starts.integers()[segment] : segment * even; };
  shareBlocks(call, out, even, 1, kLanes, [&](size_t, Range segments, Range columns) {
    for (size_t at = segments.from; at < segments.to; at++) {
      const size_t first = startOf(at), count = startOf(at + 1) - first;
      if (out.columns() == 1)
        out.data[at] = reduceNumbers(x.data + first, count, kind);
      else
        reduceRows(x.matrix().from(first, columns.from), count, columns.size(), kind, out.row(at) + columns.from);
    }
  });
}

inline void gather(const View& out, const View& table, const View& rows, const Call& call) {
  forRows(call, out, [&](size_t at) {
    if (const int32_t row = rows.integers()[at]; row >= 0)
      std::copy_n(table.row(row), out.columns(), out.row(at));
    else
      std::fill_n(out.row(at), out.columns(), 0.f);
  });
}

// What is taken from a row, and what it is then multiplied by, for a mean of 0 and a deviation of 1.
struct Standard {
  float mean, factor;

  ALWAYS_INLINE Standard(const float* x, size_t width, float epsilon) : mean(sumOf(x, width) / width) {
    const float squares = sumOver(width, [&](size_t i, auto like) {
      const auto centred = loadLike(like, x + i) - mean;
      return centred * centred;
    });
    factor = 1 / std::sqrt(squares / width + epsilon);
  }

  float operator()(float value) const { return (value - mean) * factor; }
};

inline void norm(const View& out, const View& input, const float* gain, const float* bias, float epsilon,
                 const Call& call) {
  forRows(call, out, [&, gain, bias, width = out.columns()](size_t row) {
    const float* x = input.row(row);
    float* __restrict y = out.row(row);
    const Standard unit(x, width, epsilon);
    for (size_t i = 0; i < width; i++) y[i] = unit(x[i]) * (gain ? gain[i] : 1) + (bias ? bias[i] : 0);
  });
}

inline void normBack(const View& out, const View& input, const View& slopes, const float* gain, float epsilon,
                     const Call& call) {
  forRows(call, out, [&, gain, width = out.columns()](size_t row) {
    const float *x = input.row(row), *dy = slopes.row(row);
    float* __restrict dx = out.row(row);
    float* __restrict units = workspace<float>(width);
    const Standard unit(x, width, epsilon);
    for (size_t i = 0; i < width; i++) {
      units[i] = unit(x[i]);
      dx[i] = dy[i] * (gain ? gain[i] : 1);
    }
    const float mean = sumOf(dx, width) / width, along = sumOfProducts(dx, units, width) / width;
    for (size_t i = 0; i < width; i++) dx[i] = (dx[i] - mean - units[i] * along) * unit.factor;
  });
}

inline void rotate(const View& out, const View& x, const View& turns, const View& positions, float direction,
                   const Call& call) {
  forRows(call, out, [&, direction, half = turns.columns() / 2](size_t row) {
    const float *cosines = turns.row(positions.integers()[row]), *sines = cosines + half;
    for (size_t head = 0; head < out.columns(); head += 2 * half) {
      const float* from = x.row(row) + head;
      float* to = out.row(row) + head;
      for (size_t i = 0; i < half; i += kLanes) {
        const size_t count = half - i;
        const Vec first = loadPart(from + i, count), second = loadPart(from + half + i, count);
        const Vec cosine = loadPart(cosines + i, count), sine = direction * loadPart(sines + i, count);
        storePart(to + i, first * cosine - second * sine, count);
        storePart(to + half + i, second * cosine + first * sine, count);
      }
    }
  });
}

inline void adam(const Step& step, const Call& call) {
  const View &gradient = step.views[3], &rows = step.views[5];
  const float squares = *step.views[4].data;
  if (!std::isfinite(squares)) return;
  forRows(call, gradient, [&](size_t at) {
    const auto [maxNorm, firstRate, secondRate, keep, size, epsilon, unused] = step.numbers;
    const float clip = std::min(1.f, maxNorm / std::sqrt(squares));
    const size_t row = rows ? rows.integers()[at] : at;
    float* __restrict weight = step.views[0].row(row);
    float* __restrict first = step.views[1].row(row);
    float* __restrict second = step.views[2].row(row);
    const float* __restrict slopes = gradient.row(at);
    for (size_t i = 0, width = gradient.columns(); i < width; i++) {
      const float slope = slopes[i] * clip;
      first[i] += firstRate * (slope - first[i]);
      second[i] += secondRate * (slope * slope - second[i]);
      weight[i] = weight[i] * keep - size * first[i] / (__builtin_sqrtf(second[i]) + epsilon);
    }
  });
}
