// Layer normalisation.
#pragma once

#include "../kernels/simd.h"

inline void normalise(std::span<const float* const> terms, const float* gain, const float* bias, float epsilon,
                      Matrix out) {
  const size_t width = out.columns;
  for (size_t row = 0; row < out.rows; row++) {
    float* __restrict y = out.row(row);
    std::copy_n(terms[0] + row * width, width, y);
    for (const float* term : terms.subspan(1))
      for (size_t i = 0; i < width; i++) y[i] += term[row * width + i];
    const float mean = sumOver(width, [=](size_t i, auto like) { return loadLike(like, y + i); }) / width;
    const float squares = sumOver(width, [=](size_t i, auto like) {
      const auto gap = loadLike(like, y + i) - mean;
      return gap * gap;
    });
    const float factor = 1 / std::sqrt(squares / width + epsilon);
    for (size_t i = 0; i < width; i++) y[i] = (y[i] - mean) * factor * gain[i] + bias[i];
  }
}
