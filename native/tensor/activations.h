// Functions of one number, on whole vectors.
#pragma once

#include "../simd.h"

constexpr float kLog2E = 1.44269504f;

ALWAYS_INLINE Vec polynomial(Vec x, float highest, std::initializer_list<float> lower) {
  Vec sum = splat(highest);
  for (const float term : lower) sum = sum * x + term;
  return sum;
}

// 2^n, where `rounded` is n + kRounder.
ALWAYS_INLINE Vec powerOfTwo(Vec rounded) { return Vec((Ints(rounded) + 127) << 23); }

// 2^x for x up to 0, to six digits. It stops short of 0, so that products with it are not subnormal.
ALWAYS_INLINE Vec exp2(Vec x) {
  x = max(splat(-60), x);
  const Vec rounded = x + kRounder;
  const Vec rest = x - (rounded - kRounder);
  return powerOfTwo(rounded) *
         polynomial(rest, 1.32764721e-3f, {9.67554133e-3f, 5.55071327e-2f, .240221197f, .693146967f, 1.00000007f});
}

ALWAYS_INLINE Vec exp(Vec x) {
  const Vec near = min(splat(88), max(splat(-87), x));
  const Vec rounded = near * kLog2E + kRounder, n = rounded - kRounder;
  // ln 2 in two parts, of which the first multiplies exactly.
  const Vec rest = (near - n * .693359375f) + n * 2.12194440e-4f;
  const Vec y =
      powerOfTwo(rounded) * polynomial(rest, 1.f / 5040, {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f, 1.f});
  return x < -87 ? Vec{} : y;
}

ALWAYS_INLINE Vec bell(Vec x) { return exp2(x * x * (-.5f * kLog2E)); }

// Φ(x): to within 2e-7 by formula 7.1.26 of Abramowitz and Stegun, or `Rough`ly, to within 5e-5. Beside int8 products
// that is a small part of the step between two bytes.
template <bool Rough>
ALWAYS_INLINE Vec normalBelow(Vec x) {
  if (Rough) {
    const Vec near = max(min(x, splat(4)), splat(-4));
    return .5f + near * polynomial(near * near, 2.25881544e-8f,
                                   {-1.58882417e-6f, 4.77638232e-5f, -8.12186807e-4f, 8.76368746e-3f, -6.45544037e-2f,
                                    .397870259f});
  }
  const Vec t = 1 / (1 + .231641888f * abs(x));
  const Vec tail = t * polynomial(t, .5307027145f, {-.7265760135f, .7107068705f, -.142248368f, .127414796f}) * bell(x);
  return x < 0 ? tail : 1 - tail;
}

template <bool Rough>
ALWAYS_INLINE Vec gelu(Vec x) {
  return x * normalBelow<Rough>(x);
}

template <bool Rough>
ALWAYS_INLINE Vec geluSlope(Vec x) {
  return normalBelow<Rough>(x) + x * .39894228f * bell(x);
}

typedef uint32_t Bits __attribute__((vector_size(4 * kLanes)));

// `dropoutFactor` of src/tensor/backends/js-numbers.ts, for a vector of places.
ALWAYS_INLINE Vec dropoutFactors(size_t first, float rate, float seed) {
  Bits bits = Bits(laneNumbers()) + (uint32_t(first) + uint32_t(seed) * 0x9e3779b1u);
  bits = (bits ^ (bits >> 16)) * 0x7feb352du;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
  return __builtin_convertvector(Ints(bits >> 8), Vec) < rate * 0x1p24f ? Vec{} : splat(1 / (1 - rate));
}
