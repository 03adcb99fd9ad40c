// Sums of products of bytes, with the best instructions at hand.
#pragma once

#include "../simd.h"

// A lane multiplies four inputs by four weights, and a step takes this many such quads.
constexpr size_t kQuads = 4;
// Without a dot-product instruction, a step's products are first summed in 16 bits, two of each quad in one half of
// the lane. Neither the positive nor the negative weights of such a half may add up to more than this.
constexpr int kMostWeight = 128;

#ifdef __aarch64__
constexpr int kLeastByte = -128;
#else
constexpr int kLeastByte = 0;
#endif

// Rows and vectors of outputs that are worked on at once, as the registers allow.
#if ISA_LANES == 16
constexpr size_t kTileRows = 6, kTileVectors = 4;
#elif defined(ISA_DOT)
constexpr size_t kTileRows = 4, kTileVectors = 3;
#else
constexpr size_t kTileRows = 3, kTileVectors = 3;
#endif

typedef int16_t Shorts __attribute__((vector_size(4 * kLanes)));
typedef uint16_t Pairs __attribute__((vector_size(4 * kLanes)));

#if ISA_LANES == 8
ALWAYS_INLINE Shorts pairProducts(Ints x, Ints w) { return Shorts(_mm256_maddubs_epi16(__m256i(x), __m256i(w))); }
ALWAYS_INLINE Ints addHalves(Shorts s) { return Ints(_mm256_madd_epi16(__m256i(s), _mm256_set1_epi16(1))); }
#else
ALWAYS_INLINE Shorts pairProducts(Ints x, Ints w) {
  const auto high = [](Pairs bytes) { return kLeastByte < 0 ? Shorts(bytes) >> 8 : Shorts(bytes >> 8); };
  return high(Pairs(x)) * (Shorts(w) >> 8) + high(Pairs(x) << 8) * (Shorts(Pairs(w) << 8) >> 8);
}
ALWAYS_INLINE Ints addHalves(Shorts s) { return (Ints(s) >> 16) + ((Ints(s) << 16) >> 16); }
#endif

// One step. `x` has kQuads quads for each row, `Stride` apart, and `w` kTileVectors vectors for each quad.
template <size_t Stride>
ALWAYS_INLINE void addProducts(Ints (&sums)[kTileRows][kTileVectors], const int32_t* x, const int32_t* w) {
  const auto weights = [&](size_t quad, size_t vector) {
    return Ints(load(reinterpret_cast<const float*>(w) + (quad * kTileVectors + vector) * kLanes));
  };
#ifdef ISA_DOT
  UNROLLED for (size_t quad = 0; quad < kQuads; quad++) {
    UNROLLED for (size_t row = 0; row < kTileRows; row++) {
      const Ints inputs = x[row * Stride + quad] + Ints{};
      UNROLLED for (size_t v = 0; v < kTileVectors; v++) {
        sums[row][v] = pinned(Ints(ISA_DOT(sums[row][v], inputs, weights(quad, v))));
      }
    }
  }
#else
  UNROLLED for (size_t row = 0; row < kTileRows; row++) {
    Shorts halves[kTileVectors];
    UNROLLED for (size_t quad = 0; quad < kQuads; quad++) {
      const Ints inputs = x[row * Stride + quad] + Ints{};
      UNROLLED for (size_t v = 0; v < kTileVectors; v++) {
        halves[v] = pinned(pairProducts(inputs, weights(quad, v)) + (quad == 0 ? Shorts{} : halves[v]));
      }
    }
    UNROLLED for (size_t v = 0; v < kTileVectors; v++) sums[row][v] = pinned(sums[row][v] + addHalves(halves[v]));
    // There are no registers left for the weights, so each row reads them again.
    asm volatile("" : "+r"(w));
  }
#endif
}
