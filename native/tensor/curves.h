// Functions of one number, on whole vectors.
#pragma once

#include "../simd.h"

constexpr float kLog2E = 1.44269504f;

// 2^x for x up to 0, to six digits.
ALWAYS_INLINE Vec exp2(Vec x) {
  x = max(x, splat(-60));
  const Vec rounded = x + kRounder, f = x - (rounded - kRounder);
  Vec series = splat(1.32764721e-3f);
  for (const float term : {9.67554133e-3f, 5.55071327e-2f, .240221197f, .693146967f, 1.00000007f})
    series = series * f + term;
  return series * Vec((Ints(rounded) + 127) << 23);
}

// Φ(x), to within 5e-5.
ALWAYS_INLINE Vec normalBelow(Vec x) {
  const Vec near = max(min(x, splat(4)), splat(-4)), square = near * near;
  Vec series = splat(2.25881544e-8f);
  for (const float term :
       {-1.58882417e-6f, 4.77638232e-5f, -8.12186807e-4f, 8.76368746e-3f, -6.45544037e-2f, .397870259f})
    series = series * square + term;
  return near * series + .5f;
}

// To within 2e-4: a small part of the step between two bytes.
ALWAYS_INLINE Vec gelu(Vec x) { return x * normalBelow(x); }

ALWAYS_INLINE Vec geluSlope(Vec x) { return normalBelow(x) + x * .39894228f * exp2(x * x * (-.5f * kLog2E)); }

// y = f(x, y), number by number.
ALWAYS_INLINE void update(std::span<const float> x, float* y, auto f) {
  size_t i = 0;
  for (; i + kLanes <= x.size(); i += kLanes) store(y + i, f(load(&x[i]), load(y + i)));
  for (; i < x.size(); i++) y[i] = f(splat(x[i]), splat(y[i]))[0];
}

inline void activate(std::span<const float> x, float* out) {
  update(x, out, [](Vec value, Vec) { return gelu(value); });
}

inline void activateBack(std::span<const float> x, float* gradient) {
  update(x, gradient, [](Vec value, Vec dy) { return geluSlope(value) * dy; });
}
