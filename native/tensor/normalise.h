// Layer normalisation.
#pragma once

#include "../simd.h"

inline void sumInto(float* __restrict y, Terms terms, size_t row, size_t width) {
  std::copy_n(terms[0] + row * width, width, y);
  for (const float* term : terms.subspan(1))
    for (size_t i = 0; i < width; i++) y[i] += term[row * width + i];
}

ALWAYS_INLINE float meanOf(const float* x, size_t width) {
  return sumOver(width, [=](size_t i, auto like) { return loadLike(like, x + i); }) / width;
}

ALWAYS_INLINE float meanProduct(const float* x, const float* y, size_t width) {
  return sumOver(width, [=](size_t i, auto like) { return loadLike(like, x + i) * loadLike(like, y + i); }) / width;
}

// Leaves a row of the sum in `y`, less its mean, and gives the inverse of its deviation.
inline float centre(const Norm& norm, size_t row, size_t width, float* __restrict y) {
  sumInto(y, norm.terms, row, width);
  const float mean = meanOf(y, width);
  for (size_t i = 0; i < width; i++) y[i] -= mean;
  return 1 / std::sqrt(meanProduct(y, y, width) + norm.epsilon);
}

inline void normalise(const Norm& norm, Range rows, Matrix out) {
  const size_t width = out.columns;
  for (size_t row = rows.from; row < rows.to; row++) {
    float* __restrict y = out.row(row);
    const float factor = centre(norm, row, width, y);
    for (size_t i = 0; i < width; i++) y[i] = y[i] * factor * norm.gain[i] + norm.bias[i];
  }
}

inline void normaliseBack(const Norm& norm, Range rows, Terms gradients, Matrix out) {
  const size_t width = out.columns;
  std::vector<float> centred(width);
  for (size_t row = rows.from; row < rows.to; row++) {
    float* __restrict d = out.row(row);
    const float factor = centre(norm, row, width, centred.data());
    sumInto(d, gradients, row, width);
    for (size_t i = 0; i < width; i++) d[i] *= norm.gain[i];
    const float mean = meanOf(d, width), along = meanProduct(d, centred.data(), width) * factor * factor;
    for (size_t i = 0; i < width; i++) d[i] = (d[i] - mean - centred[i] * along) * factor;
  }
}
