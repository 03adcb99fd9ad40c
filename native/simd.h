// Vectors of ISA_LANES floats, on the compiler's vector extensions.
#pragma once

constexpr size_t kLanes = ISA_LANES;
typedef float Vec __attribute__((vector_size(4 * kLanes)));
typedef float Four __attribute__((vector_size(16)));
typedef int32_t Ints __attribute__((vector_size(4 * kLanes)));

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

constexpr size_t ceilDiv(size_t a, size_t b) { return (a + b - 1) / b; }
constexpr size_t roundUp(size_t a, size_t b) { return ceilDiv(a, b) * b; }

ALWAYS_INLINE Vec load(const float* from) {
  Vec v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

ALWAYS_INLINE void store(float* to, Vec v) { std::memcpy(to, &v, sizeof v); }

// The first `count` lanes, which may be all of them. The others read as zeros.
#if ISA_LANES == 16
ALWAYS_INLINE Vec loadPart(const float* from, size_t count) {
  return count >= kLanes ? load(from) : Vec(_mm512_maskz_loadu_ps((1u << count) - 1, from));
}
ALWAYS_INLINE void storePart(float* to, Vec v, size_t count) {
  count >= kLanes ? store(to, v) : _mm512_mask_storeu_ps(to, (1u << count) - 1, v);
}
#else
__attribute__((noinline)) inline void copyFew(const float* from, size_t count, float* to) {
  std::copy_n(from, count, to);
}
ALWAYS_INLINE Vec loadPart(const float* from, size_t count) {
  if (__builtin_expect(count >= kLanes, 1)) return load(from);
  float lanes[kLanes] = {};
  copyFew(from, count, lanes);
  return load(lanes);
}
ALWAYS_INLINE void storePart(float* to, Vec v, size_t count) {
  if (__builtin_expect(count >= kLanes, 1)) return store(to, v);
  float lanes[kLanes];
  store(lanes, v);
  copyFew(lanes, count, to);
}
#endif

// Holds a value in a register. GCC would otherwise regroup sums until it runs out of them, or load a vector anew for
// each use.
template <class T>
ALWAYS_INLINE T pinned(T value) {
#ifdef __x86_64__
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// Into the second cache. The address need not be valid.
ALWAYS_INLINE void prefetch(uintptr_t address, size_t bytes) {
  UNROLLED for (size_t at = 0; at < bytes; at += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(address + at), 0, 2);
}

ALWAYS_INLINE Vec splat(float x) { return x - Vec{}; }
ALWAYS_INLINE Vec abs(Vec v) { return Vec(Ints(v) & 0x7fffffff); }
#if ISA_LANES == 16
ALWAYS_INLINE Vec min(Vec a, Vec b) { return _mm512_maskz_min_ps(0xffff, a, b); }
#elif ISA_LANES == 8
ALWAYS_INLINE Vec min(Vec a, Vec b) { return _mm256_min_ps(a, b); }
#else
ALWAYS_INLINE Vec min(Vec a, Vec b) { return a < b ? a : b; }
#endif

// max is one instruction everywhere, but compilers do not always see it. lanesAbove, a bit for each lane where
// a > b, has no portable spelling.
#if ISA_LANES == 16
ALWAYS_INLINE Vec max(Vec a, Vec b) { return _mm512_maskz_max_ps(0xffff, a, b); }
ALWAYS_INLINE uint32_t lanesAbove(Vec a, Vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
#elif ISA_LANES == 8
ALWAYS_INLINE Vec max(Vec a, Vec b) { return _mm256_max_ps(a, b); }
ALWAYS_INLINE uint32_t lanesAbove(Vec a, Vec b) { return _mm256_movemask_ps(Vec(a > b)); }
#elif defined(__aarch64__)
ALWAYS_INLINE Vec max(Vec a, Vec b) { return vmaxnmq_f32(a, b); }
ALWAYS_INLINE uint32_t lanesAbove(Vec a, Vec b) { return vaddvq_s32((a > b) & Ints{1, 2, 4, 8}); }
#else
ALWAYS_INLINE Vec max(Vec a, Vec b) { return a > b ? a : b; }
ALWAYS_INLINE uint32_t lanesAbove(Vec a, Vec b) {
  const Ints bits = (a > b) & Ints{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
}
#endif

// A 1 that the compiler cannot see. Multiplying by it turns an addition into a multiply-add, which on AMD runs on
// other ports than max and subtraction do.
ALWAYS_INLINE Vec hiddenOne() {
  static const volatile float kOne = 1;
  return splat(kLanes > 4 ? kOne : 1.f);
}

ALWAYS_INLINE Ints laneNumbers() {
  Ints numbers;
  for (size_t i = 0; i < kLanes; i++) numbers[i] = i;
  return numbers;
}

ALWAYS_INLINE float addLanes(Vec v) {
  Four parts[kLanes / 4];
  std::memcpy(parts, &v, sizeof v);
  for (size_t i = 1; i < kLanes / 4; i++) parts[0] += parts[i];
  return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

// The sum of `term(i)` over a row. `term` gives a vector or one number, as its second argument is.
ALWAYS_INLINE float sumOver(size_t count, auto term) {
  Vec sums[2] = {};
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    sums[0] += term(i, Vec{});
    sums[1] += term(i + kLanes, Vec{});
  }
  float sum = addLanes(sums[0] + sums[1]);
  for (; i < count; i++) sum += term(i, 0.f);
  return sum;
}

ALWAYS_INLINE Vec loadLike(Vec, const float* from) { return load(from); }
ALWAYS_INLINE float loadLike(float, const float* from) { return *from; }

ALWAYS_INLINE float largestLane(Vec v) {
  Four parts[kLanes / 4];
  std::memcpy(parts, &v, sizeof v);
  for (size_t i = 1; i < kLanes / 4; i++) parts[0] = parts[0] > parts[i] ? parts[0] : parts[i];
  return std::max(std::max(parts[0][0], parts[0][2]), std::max(parts[0][1], parts[0][3]));
}

// Adding this rounds a float, and leaves the whole number in its lowest bits.
constexpr float kRounder = 0x1.8p23f;

// Half a vector's lanes, in float64.
constexpr size_t kWideLanes = kLanes / 2;
typedef double Wide __attribute__((vector_size(4 * kLanes)));
typedef float Half __attribute__((vector_size(2 * kLanes)));

ALWAYS_INLINE Wide load(const double* from) {
  Wide v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

ALWAYS_INLINE void store(double* to, Wide v) { std::memcpy(to, &v, sizeof v); }

ALWAYS_INLINE Wide loadWide(const float* from) {
  Half v;
  std::memcpy(&v, from, sizeof v);
#if ISA_LANES == 16
  return _mm512_maskz_cvtps_pd(0xff, v);
#elif ISA_LANES == 8
  return _mm256_cvtps_pd(v);
#else
  return __builtin_convertvector(v, Wide);
#endif
}

ALWAYS_INLINE void storeNarrow(float* to, Wide v) {
  const Half half = __builtin_convertvector(v, Half);
  std::memcpy(to, &half, sizeof half);
}

// to[i] += v[i], in float64.
ALWAYS_INLINE void addWide(double* to, Vec v) {
  float lanes[kLanes];
  store(lanes, v);
  for (const size_t i : {size_t(0), kWideLanes}) store(to + i, load(to + i) + loadWide(lanes + i));
}

// tanh|x| = e / (e + 2) with e = exp(2|x|) - 1, which keeps its relative precision near zero.
ALWAYS_INLINE Vec tanh(Vec x) {
  const Vec y = 2 * min(abs(x), splat(10));
  const Ints power = __builtin_convertvector(y * 1.44269504f + 0.5f, Ints);
  const Vec f = y - __builtin_convertvector(power, Vec) * 0.693147181f;
  Vec series = splat(1.f / 5040);
  for (const float term : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f}) series = series * f + term;
  const Vec scale = Vec((power + 127) << 23);
  const Vec e = scale * (series * f) + (scale - 1);
  return Vec(Ints(e / (e + 2)) | (Ints(x) & INT32_MIN));
}

struct Interval {
  float low, high;
};

inline Interval intervalOf(const float* values, size_t count) {
  Interval all{values[0], values[0]};
  const auto widen = [&](float low, float high) { all = {std::min(all.low, low), std::max(all.high, high)}; };
  if (count < kLanes) {
    for (size_t i = 1; i < count; i++) widen(values[i], values[i]);
    return all;
  }
  Vec low = load(values + count - kLanes), high = low;
  for (size_t i = 0; i + kLanes < count; i += kLanes) {
    low = min(low, load(values + i));
    high = max(high, load(values + i));
  }
  for (size_t i = 0; i < kLanes; i++) widen(low[i], high[i]);
  return all;
}

template <class T>
T medianOfThree(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

// A float's bits, changed so that they sort as the float does.
ALWAYS_INLINE uint32_t ordinalOf(float value) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, value);
  return bits ^ (uint32_t(int32_t(bits) >> 31) | 0x80000000u);
}

ALWAYS_INLINE float floatOf(uint32_t ordinal) {
  return __builtin_bit_cast(float, ordinal ^ (uint32_t(int32_t(~ordinal) >> 31) | 0x80000000u));
}
