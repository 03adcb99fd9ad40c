// Moves numbers between the lanes of several vectors.
#pragma once

#include "../simd.h"

// Two vectors trade their blocks of `Size` lanes: the first gets the even blocks of both, and the second the odd ones.
template <size_t Size, bool Odd, size_t... Lane>
ALWAYS_INLINE Vec blocksOf(Vec a, Vec b, std::index_sequence<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, ((Lane & Size ? kLanes + Lane - Size : Lane) + Odd * Size)...);
#else
  return __builtin_shuffle(a, b, Ints{int32_t((Lane & Size ? kLanes + Lane - Size : Lane) + Odd * Size)...});
#endif
}

template <size_t Size = 1>
ALWAYS_INLINE void transposeSquare(Vec (&rows)[kLanes]) {
  UNROLLED for (size_t i = 0; i < kLanes; i++) {
    if (i & Size) continue;
    const Vec a = rows[i], b = rows[i + Size];
    rows[i] = blocksOf<Size, false>(a, b, std::make_index_sequence<kLanes>());
    rows[i + Size] = blocksOf<Size, true>(a, b, std::make_index_sequence<kLanes>());
  }
  if constexpr (2 * Size < kLanes) transposeSquare<2 * Size>(rows);
}

// Each lane gets what `fold` makes of all lanes of the vector with its number. This takes far fewer steps than folding
// each vector by itself.
template <size_t Size = 1>
ALWAYS_INLINE Vec foldEach(Vec (&vectors)[kLanes], auto fold) {
  UNROLLED for (size_t i = 0; i < kLanes; i += 2 * Size) {
    const Vec a = vectors[i], b = vectors[i + Size];
    constexpr auto kAll = std::make_index_sequence<kLanes>();
    vectors[i] = fold(blocksOf<Size, false>(a, b, kAll), blocksOf<Size, true>(a, b, kAll));
  }
  if constexpr (2 * Size < kLanes) return foldEach<2 * Size>(vectors, fold);
  return vectors[0];
}
