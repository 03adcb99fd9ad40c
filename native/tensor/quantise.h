// Inputs and weights as bytes. Each group of a row of inputs has its own scale, so an outlier reduces precision only
// within its group, and no row depends on another.
#pragma once

#include "bytes.h"
#include "copies.h"
#include "sharing.h"

constexpr size_t kGroup = 128, kStep = 4 * kQuads, kPanel = kTileVectors * kLanes;

// A dot-product instruction takes whole bytes, and one scale for each output is then enough. Without it, weights have
// about six bits, and make up for that with a scale for each group.
#ifdef ISA_DOT
constexpr bool kWholeBytes = true;
#else
constexpr bool kWholeBytes = false;
#endif

// A group of kTileRows rows of input. A value is offset + scale × byte.
struct InputTile {
  int32_t quads[kTileRows][kGroup / 4];
  float scales[kTileRows], offsets[kTileRows];
};

// A group's weights for kPanel outputs. `totals` are the sums of their bytes.
struct WeightTile {
  int32_t quads[kGroup / 4][kPanel];
  float scales[kPanel], totals[kPanel];
};

inline size_t packedBytes(size_t outputs, size_t inputs) {
  return ceilDiv(outputs, kPanel) * ceilDiv(inputs, kGroup) * sizeof(WeightTile);
}

// The lowest byte of each lane of four vectors, in order. GCC would narrow a portable vector a lane at a time.
ALWAYS_INLINE void storeBytes(int8_t* to, const Ints (&lanes)[4]) {
#if ISA_LANES == 16
  const auto low = [&](size_t i) { return __m512i(lanes[i] & 255); };
  const __m512i mixed = _mm512_packus_epi16(_mm512_packus_epi32(low(0), low(1)), _mm512_packus_epi32(low(2), low(3)));
  const Ints order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  _mm512_storeu_si512(to, _mm512_maskz_permutexvar_epi32(0xffff, __m512i(order), mixed));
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
ALWAYS_INLINE void toBytes(const float* values, float low, float factor, int least, int8_t* bytes) {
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

// Gives the scale of a group's bytes. `largest` is the size of the largest weight of their row.
inline float weightsToBytes(const float* weights, float largest, int8_t (&bytes)[kGroup]) {
  const float reach = std::max(kWholeBytes ? largest : reachOf(weights), 1e-20f);
  // Rounding may carry a sum past the limit.
  int most = kMostWeight;
  do toBytes(weights, 0, --most / reach, 0, bytes);
  while (!kWholeBytes && !fits(bytes) && most > kMostWeight / 2);
  return reach / most;
}

// Tiles by panel, then by group.
inline void packBytes(WeightTile* packed, const View& matrix, const Call& call) {
  const size_t inputs = matrix.columns(), groups = ceilDiv(inputs, kGroup);
  share(call, matrix.rows(), inputs, kPanel, [&](size_t from, size_t to) {
    const Strided rows{workspace<float>(kLanes * groups * kGroup), ptrdiff_t(groups * kGroup)};
    std::fill_n(rows.data, kLanes * rows.stride, 0.f);
    for (size_t output = from; output < to; output++) {
      if (output % kLanes == 0)
        copyMatrix(matrix.matrix().from(output, 0), matrix.strides[3], std::min(kLanes, to - output), inputs, rows);
      const float* weights = rows.row(output % kLanes);
      const Interval all = intervalOf(weights, inputs);
      for (size_t group = 0, lane = output % kPanel; group < groups; group++) {
        WeightTile& tile = packed[output / kPanel * groups + group];
        int8_t bytes[kGroup];
        tile.scales[lane] = weightsToBytes(weights + group * kGroup, std::max(-all.low, all.high), bytes);
        tile.totals[lane] = std::accumulate(bytes, bytes + kGroup, 0);
        for (size_t i = 0; i < kGroup / 4; i++) std::memcpy(&tile.quads[i][lane], bytes + 4 * i, 4);
      }
    }
  });
}

// Tiles by row, then by group. The last row is repeated to fill its tile.
inline void quantise(const View& x, Range rows, InputTile* tiles) {
  const size_t groups = ceilDiv(x.columns(), kGroup), all = roundUp(rows.size(), kTileRows) * groups;
  float spare[kLanes][kGroup];
  for (size_t first = 0, row = 0, group = 0; first < all; first += kLanes) {
    const float* values[kLanes];
    InputTile* homes[kLanes];
    size_t places[kLanes];
    Vec lows[kLanes], highs[kLanes];
    for (size_t i = 0; i < kLanes; i++) {
      values[i] = x.row(std::min(rows.from + row, rows.to - 1)) + group * kGroup;
      if (const size_t count = x.columns() - group * kGroup; count < kGroup) {
        std::fill(std::copy_n(values[i], count, spare[i]), std::end(spare[i]), 0.f);
        values[i] = spare[i];
      }
      Vec low = load(values[i]), high = low;
      UNROLLED for (size_t at = kLanes; at < kGroup; at += kLanes) {
        low = min(low, load(values[i] + at));
        high = max(high, load(values[i] + at));
      }
      lows[i] = low;
      highs[i] = high;
      homes[i] = tiles + row / kTileRows * groups + group;
      places[i] = row % kTileRows;
      if (first + i + 1 < all && ++group == groups) group = 0, row++;
    }
    const Vec low = foldEach(lows, [](Vec a, Vec b) { return min(a, b); });
    const Vec range = max(splat(1e-20f), foldEach(highs, [](Vec a, Vec b) { return max(a, b); }) - low);
    const Vec factors = 255 / range, scales = range * (1.f / 255), offsets = low - float(kLeastByte) * scales;
    for (size_t i = 0; i < kLanes; i++) {
      toBytes(values[i], low[i], factors[i], kLeastByte, reinterpret_cast<int8_t*>(homes[i]->quads[places[i]]));
      homes[i]->scales[places[i]] = scales[i];
      homes[i]->offsets[places[i]] = offsets[i];
    }
  }
}
