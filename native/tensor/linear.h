// A linear layer in int8.
#pragma once

#include "activations.h"
#include "matmul.h"
#include "quantise.h"

// A block of rows stays in the cache while the weights pass by.
constexpr size_t kBlockTiles = 192 / kTileRows;
// Each tile of a block fetches its share of the next panel, so that the first need not wait for memory.
constexpr size_t kSteps = kChunk / kStep, kBytesAhead = roundUp(sizeof(WeightTile) / kBlockTiles, kSteps * 8);

typedef Vec Outputs[kTileRows][kTileVectors];

// Adds the products of a group of `chunks` to `y`, or starts it with them.
template <bool Starts>
ALWAYS_INLINE void addGroup(Outputs& y, const InputTile* x, const WeightTile* w, size_t chunks, uintptr_t ahead) {
  // With `= {}`, GCC may clear them in memory and keep them there.
  Ints sums[kTileRows][kTileVectors];
  UNROLLED for (auto& ofRow : sums) { UNROLLED for (Ints& sum : ofRow) sum = Ints{}; }
  size_t chunk = 0;
  do {
    _Pragma("GCC unroll 1") for (size_t quad = 0; quad < kChunk / 4; quad += kQuads, ahead += kBytesAhead / kSteps) {
      prefetch(ahead, kBytesAhead / kSteps);
      addProducts<kChunk / 4>(sums, &x[chunk].quads[0][quad], w[chunk].quads[quad]);
    }
  } while (kWholeBytes && ++chunk < chunks);
  UNROLLED for (size_t r = 0; r < kTileRows; r++) {
    UNROLLED for (size_t v = 0; v < kTileVectors; v++) {
      const Vec offsets = load(w->totals + v * kLanes) * x->offsets[r];
      const Vec sum = __builtin_convertvector(sums[r][v], Vec) * load(w->scales + v * kLanes);
      y[r][v] = sum * x->scales[r] + (Starts ? offsets : y[r][v] + offsets);
    }
  }
}

// kTileRows rows times kPanel outputs. As much of that as lies within `rows` and the layer's outputs is stored.
inline void multiplyTile(const Linear& layer, const InputTile* x, const WeightTile* w, size_t chunks, size_t tile,
                         Range rows, size_t column) {
  const Strided out = layer.out.matrix().from(rows.from, column);
  const Strided addend = layer.addend.data ? layer.addend.from(rows.from, column) : Strided{};
  const float* const bias = layer.bias ? layer.bias + column : nullptr;
  const size_t count = std::min(kTileRows, rows.size()), width = layer.out.columns() - column;
  // Rows are too far apart for the processor to fetch them ahead by itself.
  for (size_t r = 0; r < count; r++) {
    prefetch(uintptr_t(out.row(r)), kPanel * sizeof(float));
    if (addend.data) prefetch(uintptr_t(addend.row(r)), kPanel * sizeof(float));
  }
  const uintptr_t ahead = uintptr_t(w + chunks) + tile * chunks * kBytesAhead;
  Outputs y;
  const size_t group = chunksInGroup(layer.x.columns());
  addGroup<true>(y, x, w, group, ahead);
  for (size_t at = group; at < chunks; at += group) addGroup<false>(y, x + at, w + at, group, ahead + at * kBytesAhead);

  const auto finish = [&](size_t v, size_t lanes, bool activates) {
    const size_t at = v * kLanes;
    const Vec biases = bias ? loadPart(bias + at, lanes) : Vec{};
    UNROLLED for (size_t r = 0; r < kTileRows; r++) {
      if (r == count) break;
      Vec sum = y[r][v] + biases;
      if (addend.data) sum += loadPart(addend.row(r) + at, lanes);
      storePart(out.row(r) + at, activates ? gelu<true>(sum) : sum, lanes);
    }
  };
  if (width < kPanel) {
    for (size_t v = 0; v * kLanes < width; v++) finish(v, width - v * kLanes, layer.gelu);
  } else if (layer.gelu) {
    for (size_t v = 0; v < kTileVectors; v++) finish(v, kLanes, true);
  } else {
    for (size_t v = 0; v < kTileVectors; v++) finish(v, kLanes, false);
  }
}

// The layers have one input, and equally many outputs.
inline void linearInBytes(std::span<const Linear> layers, const Call& call) {
  const View& x = layers[0].x;
  const size_t chunks = ceilDiv(x.columns(), kChunk);
  shareBlocks(
      call, layers[0].out, 2 * chunks * layers.size(), kTileRows, kPanel, [&](size_t, Range rows, Range columns) {
        InputTile* const inputs = workspace<InputTile>(kBlockTiles * chunks);
        const size_t tiles = ceilDiv(rows.size(), kTileRows);
        const size_t height = ceilDiv(tiles, ceilDiv(tiles, kBlockTiles)) * kTileRows;
        for (size_t first = rows.from; first < rows.to; first += height) {
          const size_t end = std::min(rows.to, first + height);
          quantise(x, {first, end}, inputs);
          for (const Linear& layer : layers) {
            for (size_t column = columns.from; column < columns.to; column += kPanel) {
              const WeightTile* weights = reinterpret_cast<const WeightTile*>(layer.packed) + column / kPanel * chunks;
              for (size_t tile = 0, row = first; row < end; tile++, row += kTileRows)
                multiplyTile(layer, inputs + tile * chunks, weights, chunks, tile, {row, end}, column);
            }
          }
        }
      });
}
