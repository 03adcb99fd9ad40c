// A linear layer in int8. Inputs and weights have a scale for each group of a row, so an outlier costs only its own
// group digits, and no row depends on another.
#pragma once

#include "bytes.h"
#include "curves.h"

constexpr size_t kGroup = 128, kStep = 4 * kQuads, kPanel = kTileVectors * kLanes;

// A group of kTileRows rows of input. A value is offset + scale × byte.
struct InputTile {
  int32_t quads[kGroup / kStep][kTileRows][kQuads];
  float scales[kTileRows], offsets[kTileRows];
};

// A group's weights for kPanel outputs. The first group has the bias.
struct WeightTile {
  int32_t quads[kGroup / kStep][kQuads][kPanel];
  float scales[kPanel], totals[kPanel], bias[kPanel];
};

inline size_t packedBytes(size_t outputs, size_t inputs) {
  return ceilDiv(outputs, kPanel) * ceilDiv(inputs, kGroup) * sizeof(WeightTile) + 64;
}

inline WeightTile* tilesIn(const void* packed) { return reinterpret_cast<WeightTile*>(roundUp(uintptr_t(packed), 64)); }

// A whole group of a row. The last is filled up with zeros in `spare`.
ALWAYS_INLINE const float* groupOf(Matrix m, size_t row, size_t group, float (&spare)[kGroup]) {
  const float* values = m.row(row) + group * kGroup;
  const size_t count = m.columns - group * kGroup;
  if (count >= kGroup) return values;
  std::fill(std::copy_n(values, count, spare), std::end(spare), 0.f);
  return spare;
}

// The lowest byte of each lane of four vectors, in order. GCC would narrow a portable vector a lane at a time.
ALWAYS_INLINE void storeBytes(int8_t* to, const Ints (&lanes)[4]) {
#if ISA_LANES == 16
  UNROLLED for (size_t i = 0; i < 4; i++) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to) + i, _mm512_maskz_cvtepi32_epi8(0xffff, __m512i(lanes[i])));
  }
#elif ISA_LANES == 8
  const auto low = [&](size_t i) { return __m256i(lanes[i] & 255); };
  const __m256i mixed = _mm256_packus_epi16(_mm256_packus_epi32(low(0), low(1)), _mm256_packus_epi32(low(2), low(3)));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_permutevar8x32_epi32(mixed, __m256i(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
#elif defined(__aarch64__)
  const auto halves = [&](size_t i) { return int8x16_t(vuzp1q_s16(int16x8_t(lanes[i]), int16x8_t(lanes[i + 1]))); };
  vst1q_s8(to, vuzp1q_s8(halves(0), halves(2)));
#else
  for (size_t i = 0; i < 4 * kLanes; i++) to[i] = lanes[i / kLanes][i % kLanes];
#endif
}

// Each value less `low`, times `factor`, plus `least`, to the nearest byte.
ALWAYS_INLINE void toBytes(const float* values, float low, float factor, int least, int8_t (&bytes)[kGroup]) {
  UNROLLED for (size_t i = 0; i < kGroup; i += 4 * kLanes) {
    Ints lanes[4];
    for (size_t v = 0; v < 4; v++) lanes[v] = Ints((load(values + i + v * kLanes) - low) * factor + (kRounder + least));
    storeBytes(bytes + i, lanes);
  }
}

// Whether every 16-bit sum of a step is safe.
inline bool fits(const int8_t (&bytes)[kGroup]) {
  bool safe = true;
  for (size_t i = 0; i < kGroup; i += kStep) {
    for (const size_t half : {0, 2}) {
      int sum = 0, size = 0;
      for (size_t at = i + half; at < i + kStep; at += 4) {
        sum += bytes[at] + bytes[at + 1];
        size += std::abs(bytes[at]) + std::abs(bytes[at + 1]);
      }
      safe &= size + std::abs(sum) <= 2 * kMostWeight;
    }
  }
  return safe;
}

// The largest sum of the weights of one sign that share 16 bits.
inline float reachOf(const float* weights) {
  float reach = 0;
  for (size_t i = 0; i < kGroup; i += kStep) {
    float sums[4] = {}, sizes[4] = {};
    for (size_t at = 0; at < kStep; at++) {
      sums[at % 4] += weights[i + at];
      sizes[at % 4] += std::abs(weights[i + at]);
    }
    for (const size_t h : {0, 2}) reach = std::max(reach, sizes[h] + sizes[h + 1] + std::abs(sums[h] + sums[h + 1]));
  }
  return reach / 2;
}

inline void pack(Matrix weight, const float* bias, void* packed) {
  const size_t groups = ceilDiv(weight.columns, kGroup);
  for (size_t output = 0; output < weight.rows; output++) {
    WeightTile* tiles = tilesIn(packed) + output / kPanel * groups;
    const size_t lane = output % kPanel;
    tiles->bias[lane] = bias[output];
    for (size_t group = 0; group < groups; group++) {
      float spare[kGroup];
      const float* values = groupOf(weight, output, group, spare);
      const float reach = std::max(reachOf(values), 1e-20f);
      int8_t bytes[kGroup];
      // Rounding may carry a sum past the limit.
      int most = kMostWeight;
      do toBytes(values, 0, --most / reach, 0, bytes);
      while (!fits(bytes) && most > kMostWeight / 2);
      WeightTile& tile = tiles[group];
      tile.scales[lane] = reach / most;
      tile.totals[lane] = tile.scales[lane] * std::accumulate(bytes, bytes + kGroup, 0);
      for (size_t i = 0; i < kGroup / 4; i++) std::memcpy(&tile.quads[i / kQuads][i % kQuads][lane], bytes + 4 * i, 4);
    }
  }
}

// Tiles by row, then by group. The last row is repeated to fill its tile.
inline void quantise(Matrix x, size_t first, size_t rowTiles, InputTile* tiles) {
  const size_t groups = ceilDiv(x.columns, kGroup);
  for (size_t row = 0; row < rowTiles * kTileRows; row++) {
    for (size_t group = 0; group < groups; group++) {
      float spare[kGroup];
      const float* values = groupOf(x, std::min(first + row, x.rows - 1), group, spare);
      Vec lows = load(values), highs = lows;
      UNROLLED for (size_t i = kLanes; i < kGroup; i += kLanes) {
        lows = min(lows, load(values + i));
        highs = max(highs, load(values + i));
      }
      const float low = -largestLane(-lows), range = std::max(largestLane(highs) - low, 1e-20f);
      int8_t bytes[kGroup];
      toBytes(values, low, 255 / range, kLeastByte, bytes);
      InputTile& tile = tiles[row / kTileRows * groups + group];
      const size_t at = row % kTileRows;
      tile.scales[at] = range * (1.f / 255);
      tile.offsets[at] = low - kLeastByte * tile.scales[at];
      for (size_t step = 0; step < kGroup / kStep; step++)
        std::memcpy(tile.quads[step][at], bytes + step * kStep, kStep);
    }
  }
}

// A block of rows stays in the cache while the weights pass by.
constexpr size_t kBlockTiles = 96 / kTileRows;
// Each tile of a block fetches its share of the next panel, so that the first need not wait for memory.
constexpr size_t kBytesAhead = roundUp(sizeof(WeightTile) / kBlockTiles, 64);

// kTileRows rows times kPanel outputs. As much of that as `out` has room for goes to its `row` and `column`.
inline void multiplyTile(const InputTile* x, const WeightTile* w, size_t groups, bool activate, Matrix out, size_t row,
                         size_t column) {
  uintptr_t ahead = uintptr_t(w + groups) + row / kTileRows % kBlockTiles * groups * kBytesAhead;
  Vec y[kTileRows][kTileVectors];
  UNROLLED for (auto& outputs : y) {
    UNROLLED for (size_t v = 0; v < kTileVectors; v++) outputs[v] = load(w->bias + v * kLanes);
  }
  for (const InputTile* end = x + groups; x < end; x++, w++) {
    UNROLLED for (size_t line = 0; line < kBytesAhead / 64; line++, ahead += 64)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    // With `= {}`, GCC may clear them in memory and keep them there.
    Ints sums[kTileRows][kTileVectors];
    UNROLLED for (auto& ofRow : sums) { UNROLLED for (Ints& sum : ofRow) sum = Ints{}; }
    _Pragma("GCC unroll 1") for (size_t step = 0; step < kGroup / kStep; step++) {
      addProducts(sums, x->quads[step][0], w->quads[step][0]);
    }
    UNROLLED for (size_t r = 0; r < kTileRows; r++) {
      UNROLLED for (size_t v = 0; v < kTileVectors; v++) {
        y[r][v] += load(w->totals + v * kLanes) * x->offsets[r];
        y[r][v] += __builtin_convertvector(sums[r][v], Vec) * load(w->scales + v * kLanes) * x->scales[r];
      }
    }
  }
  const bool whole = row + kTileRows <= out.rows && column + kPanel <= out.columns;
  float edge[kTileRows * kPanel];
  float* const to = whole ? out.row(row) + column : edge;
  const size_t stride = whole ? out.columns : kPanel;
  UNROLLED for (size_t r = 0; r < kTileRows; r++) {
    UNROLLED for (size_t v = 0; v < kTileVectors; v++)
        store(to + r * stride + v * kLanes, activate ? gelu(y[r][v]) : y[r][v]);
  }
  for (size_t r = 0; !whole && r < std::min(kTileRows, out.rows - row); r++)
    std::copy_n(edge + r * kPanel, std::min(kPanel, out.columns - column), out.row(row + r) + column);
}

inline void linear(Matrix x, const void* packed, bool activate, Matrix out) {
  const size_t groups = ceilDiv(x.columns, kGroup);
  const Buffer<InputTile> inputs(kBlockTiles * groups);
  for (size_t first = 0; first < x.rows; first += kBlockTiles * kTileRows) {
    const size_t rowTiles = std::min(kBlockTiles, ceilDiv(x.rows - first, kTileRows));
    quantise(x, first, rowTiles, inputs.data());
    for (size_t column = 0; column < out.columns; column += kPanel) {
      const WeightTile* weights = tilesIn(packed) + column / kPanel * groups;
      for (size_t tile = 0; tile < rowTiles; tile++)
        multiplyTile(&inputs[tile * groups], weights, groups, activate, out, first + tile * kTileRows, column);
    }
  }
}
