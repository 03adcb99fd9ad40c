// Functions of one or two numbers, on views with any strides.
#pragma once

#include "activations.h"
#include "sharing.h"

// Views of one shape, with the axes joined that all of them step through evenly.
inline void joinAxes(std::span<View> views) {
  for (size_t axis = 3, inner = 3; axis-- > 0;) {
    const size_t length = views[0].dims[axis];
    const bool joins =
        length == 1 || views[0].dims[inner] == 1 || std::all_of(views.begin(), views.end(), [&](const View& view) {
          return view.strides[axis] == view.strides[inner] * view.dims[inner];
        });
    if (!joins) inner--;
    for (View& view : views) {
      const size_t stride = view.strides[axis];
      view.dims[axis] = 1;
      if (view.dims[inner] == 1) view.strides[inner] = stride;
      view.dims[inner] *= length;
    }
  }
}

// Calls visit(numbers, done, count) on each stretch along the last axis, for `total` entries from `first`.
ALWAYS_INLINE void forStretches(const View& view, size_t first, size_t total, auto visit) {
  size_t at[4];
  for (size_t axis = 4, rest = first; axis-- > 0; rest /= view.dims[axis]) at[axis] = rest % view.dims[axis];
  for (size_t done = 0; done < total;) {
    const size_t count = std::min(total - done, view.dims[3] - at[3]);
    visit(view.data + std::inner_product(at, at + 4, view.strides, size_t(0)), done, count);
    done += count;
    at[3] = 0;
    for (size_t axis = 3; axis-- > 0 && ++at[axis] == view.dims[axis];) at[axis] = 0;
  }
}

// Where a view's entries lie side by side, in whole vectors, or else nothing.
inline float* inPlace(const View& view, size_t first, size_t count) {
  float* found = nullptr;
  if (view.strides[3] == 1 && count % kLanes == 0 && first % view.dims[3] + count <= view.dims[3])
    forStretches(view, first, count, [&](float* numbers, size_t, size_t) { found = numbers; });
  return found;
}

// `spare` has room for one more vector.
inline const float* readable(const View& view, size_t first, size_t total, float* spare) {
  if (const float* numbers = inPlace(view, first, total)) return numbers;
  forStretches(view, first, total, [&, stride = view.strides[3]](const float* numbers, size_t done, size_t count) {
    if (stride == 0)
      for (size_t i = 0; i < count; i += kLanes) store(spare + done + i, splat(*numbers));
    else if (stride == 1)
      std::copy_n(numbers, count, spare + done);
    else
      for (size_t i = 0; i < count; i++) spare[done + i] = numbers[i * stride];
  });
  store(spare + total, splat(1));
  return spare;
}

template <bool Rough>
void applyFunction(Function function, const float* a, const float* b, size_t count, float* out) {
  const auto each = [&](auto f) {
    for (size_t i = 0; i < count; i += kLanes) store(out + i, f(load(a + i), load(b + i)));
  };
  const auto eachLane = [&](auto f) { std::transform(a, a + count, out, f); };
  switch (function) {
    case Function::Copy: return each([](Vec x, Vec) { return x; });
    case Function::Abs: return each([](Vec x, Vec) { return abs(x); });
    case Function::Sign: return each([](Vec x, Vec) { return __builtin_convertvector((x < 0) - (x > 0), Vec); });
    case Function::Relu: return each([](Vec x, Vec) { return max(Vec{}, x); });
    case Function::Sin: return eachLane([](float x) { return std::sin(x); });
    case Function::Cos: return eachLane([](float x) { return std::cos(x); });
    case Function::Tanh: return each([](Vec x, Vec) { return tanh(x); });
    case Function::Sigmoid: return each([](Vec x, Vec) { return 1 / (1 + exp(-x)); });
    case Function::Sqrt: return eachLane([](float x) { return std::sqrt(x); });
    case Function::Reciprocal: return each([](Vec x, Vec) { return 1 / x; });
    case Function::Exp: return each([](Vec x, Vec) { return exp(x); });
    case Function::Log: return eachLane([](float x) { return std::log(x); });
    case Function::Gelu: return each([](Vec x, Vec) { return gelu<Rough>(x); });
    case Function::Add: return each([](Vec x, Vec y) { return x + y; });
    case Function::Subtract: return each([](Vec x, Vec y) { return x - y; });
    case Function::Multiply: return each([](Vec x, Vec y) { return x * y; });
    case Function::Equal: return each([](Vec x, Vec y) { return __builtin_convertvector(-(x == y), Vec); });
    case Function::GeluBack: return each([](Vec x, Vec dy) { return geluSlope<Rough>(x) * dy; });
  }
}

inline void map(const View& result, const View& first, const View& second, Function function, bool rough,
                const Call& call) {
  constexpr size_t kPiece = 1024;
  View views[] = {result, first, second ? second : first};
  joinAxes(views);
  const View &out = views[0], &a = views[1], &b = views[2];
  share(call, out.size(), 1, kPiece, [&](size_t from, size_t to) {
    alignas(64) float spare[3][kPiece + kLanes];
    for (size_t at = from; at < to; at += kPiece) {
      const size_t total = std::min(kPiece, to - at);
      const float* x = readable(a, at, total, spare[0]);
      const float* y = second ? readable(b, at, total, spare[1]) : x;
      float* const direct = inPlace(out, at, total);
      (rough ? applyFunction<true> : applyFunction<false>)(function, x, y, total, direct ? direct : spare[2]);
      if (direct) continue;
      forStretches(out, at, total, [&](float* numbers, size_t done, size_t count) {
        for (size_t i = 0; i < count; i++) numbers[i * out.strides[3]] = spare[2][done + i];
      });
    }
  });
}

inline void dropout(const View& out, const View& x, float rate, float seed, const Call& call) {
  share(call, out.size(), 1, kLanes, [&](size_t from, size_t to) {
    for (size_t i = from; i < to; i += kLanes)
      storePart(out.data + i, loadPart(x.data + i, to - i) * dropoutFactors(i, rate, seed), to - i);
  });
}

inline void widen(const View& out, const View& halves, bool bfloat, const Call& call) {
  share(call, out.size(), 1, kLanes, [&](size_t from, size_t to) {
    const auto* bytes = reinterpret_cast<const char*>(halves.data);
    float* __restrict numbers = out.data;
    for (size_t i = from; i < to; i++) {
      uint16_t half;
      std::memcpy(&half, bytes + 2 * i, 2);
      const uint32_t bits = uint32_t(half) << 16, size = (bits & 0x7fffffff) >> 3;
      // A subnormal half is its fraction times 2^-24, and the largest exponent stays the largest.
      const uint32_t subnormal = __builtin_bit_cast(uint32_t, float(half & 0x3ff) * 0x1p-24f);
      const uint32_t normal = size + (size >= 31 << 23 ? 224 << 23 : 112 << 23);
      const uint32_t isSmall = -uint32_t(size < 1 << 23);
      const uint32_t fromHalf = (bits & 0x80000000) | (subnormal & isSmall) | (normal & ~isSmall);
      numbers[i] = __builtin_bit_cast(float, bfloat ? bits : fromHalf);
    }
  });
}
