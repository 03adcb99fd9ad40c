// AdamW's passes over the weights. src/tensor/adamw.ts has the rest, and the same in JavaScript.
#pragma once

#include "../simd.h"

inline double sumOfSquares(std::span<const float> values) {
  double sum = 0;
  for (size_t first = 0; first < values.size(); first += 1024) {
    sum += sumOver(std::min<size_t>(1024, values.size() - first), [x = values.data() + first](size_t i, auto like) {
      return loadLike(like, x + i) * loadLike(like, x + i);
    });
  }
  return sum;
}

inline void adamStep(std::span<const float> gradient, float* __restrict weight, float* __restrict first,
                     float* __restrict second, AdamFactors f) {
  for (size_t i = 0; i < gradient.size(); i++) {
    const float g = gradient[i] * f.clip;
    first[i] += f.firstRate * (g - first[i]);
    second[i] += f.secondRate * (g * g - second[i]);
    weight[i] = weight[i] * f.keep - f.size * first[i] / (__builtin_sqrtf(second[i]) + f.epsilon);
  }
}
