// Inputs and weights as bytes. Each group of a row has its own scale, so an outlier reduces precision only within its
// group, and no row depends on another.
#pragma once

#include "bytes.h"
#include "copies.h"
#include "sharing.h"

// Rows are stored in chunks, and a group is one chunk or several.
constexpr size_t kChunk = 128, kStep = 4 * kQuads, kPanel = kTileVectors * kLanes;

// Without a dot-product instruction, weights have about six bits.
#ifdef ISA_DOT
constexpr bool kWholeBytes = true;
#else
constexpr bool kWholeBytes = false;
#endif

constexpr size_t kMostChunks = 3;

// Larger groups spend less time on their scales, and whole bytes have the precision to spare. One group for a whole
// row would be too coarse: some of DeBERTa's weights are 50 times their row's deviation.
inline size_t chunksInGroup(size_t inputs) {
  const size_t chunks = ceilDiv(inputs, kChunk);
  return !kWholeBytes ? 1 : chunks % 3 == 0 ? 3 : chunks % 2 == 0 ? 2 : 1;
}

// A chunk of kTileRows rows of input. A value is offset + scale × byte. A group's first chunk has those for it.
struct InputTile {
  int32_t quads[kTileRows][kChunk / 4];
  float scales[kTileRows], offsets[kTileRows];
};

// A chunk of the weights of kPanel outputs. A group's first chunk has their scales, and their sums as rounded.
struct WeightTile {
  int32_t quads[kChunk / 4][kPanel];
  float scales[kPanel], totals[kPanel];
};

inline size_t packedBytes(size_t outputs, size_t inputs) {
  return ceilDiv(outputs, kPanel) * ceilDiv(inputs, kChunk) * sizeof(WeightTile);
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
  UNROLLED for (size_t i = 0; i < kChunk; i += 4 * kLanes) {
    Ints lanes[4];
    for (size_t v = 0; v < 4; v++) lanes[v] = Ints((load(values + i + v * kLanes) - low) * factor + (kRounder + least));
    storeBytes(bytes + i, lanes);
  }
}

// Whether every 16-bit sum of a step is safe.
inline bool fits(const int8_t (&bytes)[kChunk]) {
  bool safe = true;
  for (size_t i = 0; i < kChunk; i += kStep) {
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
  for (size_t i = 0; i < kChunk; i += kStep) {
    float sums[4] = {}, sizes[4] = {};
    for (size_t at = 0; at < kStep; at++) {
      sums[at % 4] += weights[i + at];
      sizes[at % 4] += std::abs(weights[i + at]);
    }
    for (const size_t h : {0, 2}) reach = std::max(reach, sizes[h] + sizes[h + 1] + std::abs(sums[h] + sums[h + 1]));
  }
  return reach / 2;
}

// Gives the scale of a group's bytes.
inline float weightsToBytes(const float* weights, size_t chunks, int8_t (*bytes)[kChunk]) {
  const Interval all = intervalOf(weights, chunks * kChunk);
  const float reach = std::max(kWholeBytes ? std::max(-all.low, all.high) : reachOf(weights), 1e-20f);
  // Rounding may carry a sum past the limit.
  for (int most = kMostWeight - 1;; most--) {
    for (size_t chunk = 0; chunk < chunks; chunk++) toBytes(weights + chunk * kChunk, 0, most / reach, 0, bytes[chunk]);
    if (kWholeBytes || fits(bytes[0]) || most == kMostWeight / 2) return reach / most;
  }
}

// Tiles by panel, then by chunk.
inline void packBytes(WeightTile* packed, const View& matrix, const Call& call) {
  const size_t inputs = matrix.columns(), chunks = ceilDiv(inputs, kChunk), group = chunksInGroup(inputs);
  share(call, matrix.rows(), inputs, kPanel, [&](size_t from, size_t to) {
    const Strided rows{workspace<float>(kLanes * chunks * kChunk), ptrdiff_t(chunks * kChunk)};
    std::fill_n(rows.data, kLanes * rows.stride, 0.f);
    for (size_t output = from; output < to; output++) {
      if (output % kLanes == 0)
        copyMatrix(matrix.matrix().from(output, 0), matrix.strides[3], std::min(kLanes, to - output), inputs, rows);
      for (size_t first = 0, lane = output % kPanel; first < chunks; first += group) {
        WeightTile* const tiles = packed + output / kPanel * chunks + first;
        int8_t bytes[kMostChunks][kChunk];
        tiles->scales[lane] = weightsToBytes(rows.row(output % kLanes) + first * kChunk, group, bytes);
        int total = 0;
        for (size_t chunk = 0; chunk < group; chunk++) {
          total = std::accumulate(bytes[chunk], bytes[chunk] + kChunk, total);
          for (size_t i = 0; i < kChunk / 4; i++) std::memcpy(&tiles[chunk].quads[i][lane], bytes[chunk] + 4 * i, 4);
        }
        tiles->totals[lane] = total * tiles->scales[lane];
      }
    }
  });
}

// Tiles by row, then by chunk. The last row is repeated to fill its tile. A vector's worth of groups go together.
inline void quantise(const View& x, Range rows, InputTile* tiles) {
  const size_t chunks = ceilDiv(x.columns(), kChunk), group = chunksInGroup(x.columns());
  const size_t all = roundUp(rows.size(), kTileRows) * chunks / group;
  float spare[kLanes][kMostChunks * kChunk];
  for (size_t first = 0, row = 0, chunk = 0; first < all; first += kLanes) {
    const size_t count = std::min(kLanes, all - first);
    const float* values[kLanes];
    InputTile* homes[kLanes];
    size_t places[kLanes];
    Vec lows[kLanes], highs[kLanes];
    for (size_t i = count; i < kLanes; i++) lows[i] = highs[i] = Vec{};
    for (size_t i = 0; i < count; i++) {
      values[i] = x.row(std::min(rows.from + row, rows.to - 1)) + chunk * kChunk;
      if (const size_t left = x.columns() - chunk * kChunk; left < group * kChunk) {
        std::fill(std::copy_n(values[i], left, spare[i]), spare[i] + group * kChunk, 0.f);
        values[i] = spare[i];
      }
      Vec low[2] = {load(values[i]), load(values[i])}, high[2] = {low[0], low[0]};
      for (const float* at = values[i]; at < values[i] + group * kChunk; at += kChunk) {
        UNROLLED for (size_t v = 0; v < kChunk / kLanes; v++) {
          low[v % 2] = min(low[v % 2], load(at + v * kLanes));
          high[v % 2] = max(high[v % 2], load(at + v * kLanes));
        }
      }
      lows[i] = min(low[0], low[1]);
      highs[i] = max(high[0], high[1]);
      homes[i] = tiles + row / kTileRows * chunks + chunk;
      places[i] = row % kTileRows;
      if ((chunk += group) == chunks) chunk = 0, row++;
    }
    const Vec low = foldEach(lows, [](Vec a, Vec b) { return min(a, b); });
    const Vec range = max(splat(1e-20f), foldEach(highs, [](Vec a, Vec b) { return max(a, b); }) - low);
    const Vec factors = 255 / range, scales = range * (1.f / 255), offsets = low - float(kLeastByte) * scales;
    for (size_t i = 0; i < count; i++) {
      for (size_t at = 0; at < group; at++) {
        toBytes(values[i] + at * kChunk, low[i], factors[i], kLeastByte,
                reinterpret_cast<int8_t*>(homes[i][at].quads[places[i]]));
      }
      homes[i]->scales[places[i]] = scales[i];
      homes[i]->offsets[places[i]] = offsets[i];
    }
  }
}
