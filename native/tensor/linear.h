// A linear layer in int8.
#pragma once

#include "activations.h"
#include "matmul.h"
#include "quantise.h"

// A block of rows stays in the cache while the weights pass by.
constexpr size_t kBlockTiles = 96 / kTileRows;
// Each tile of a block fetches its share of the next panel, so that the first need not wait for memory.
constexpr size_t kBytesAhead = roundUp(sizeof(WeightTile) / kBlockTiles, 64);

// kTileRows rows times kPanel outputs. As much of that as lies within `rows` and the layer's outputs is stored.
inline void multiplyTile(const Linear& layer, const InputTile* x, const WeightTile* w, size_t groups, size_t tile,
                         Range rows, size_t column) {
  uintptr_t ahead = uintptr_t(w + groups) + tile * groups * kBytesAhead;
  const size_t count = std::min(kTileRows, rows.size());
  Vec y[kTileRows][kTileVectors];
  UNROLLED for (auto& outputs : y) { UNROLLED for (Vec& output : outputs) output = Vec{}; }
  for (size_t group = 0; group < groups; group++, x++) {
    UNROLLED for (size_t line = 0; line < kBytesAhead / 64; line++, ahead += 64)
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    // With `= {}`, GCC may clear them in memory and keep them there.
    Ints sums[kTileRows][kTileVectors];
    UNROLLED for (auto& ofRow : sums) { UNROLLED for (Ints& sum : ofRow) sum = Ints{}; }
    _Pragma("GCC unroll 1") for (size_t quad = 0; quad < kGroup / 4; quad += kQuads) {
      addProducts<kGroup / 4>(sums, &x->quads[0][quad], w[group].quads[quad]);
    }
    UNROLLED for (size_t v = 0; v < kTileVectors; v++) {
      const Vec scales = kWholeBytes ? splat(1) : load(w[group].scales + v * kLanes);
      const Vec totals = load(w[group].totals + v * kLanes) * scales;
      UNROLLED for (size_t r = 0; r < kTileRows; r++) {
        y[r][v] += totals * x->offsets[r];
        y[r][v] += __builtin_convertvector(sums[r][v], Vec) * scales * x->scales[r];
      }
    }
  }

  const Strided out = layer.out.matrix().from(rows.from, column), addend = layer.addend;
  const size_t width = layer.out.columns() - column;
  const auto finish = [&](size_t r, size_t v, size_t lanes, bool activates) {
    const size_t at = v * kLanes;
    Vec sum = y[r][v] * (kWholeBytes ? load(w->scales + at) : splat(1));
    if (layer.bias) sum += loadPart(layer.bias + column + at, lanes);
    if (addend.data) sum += loadPart(addend.row(rows.from + r) + column + at, lanes);
    storePart(out.row(r) + at, activates ? gelu<true>(sum) : sum, lanes);
  };
  for (size_t r = 0; r < count; r++) {
    if (width < kPanel) {
      for (size_t v = 0; v * kLanes < width; v++) finish(r, v, width - v * kLanes, layer.gelu);
    } else if (layer.gelu) {
      UNROLLED for (size_t v = 0; v < kTileVectors; v++) finish(r, v, kLanes, true);
    } else {
      UNROLLED for (size_t v = 0; v < kTileVectors; v++) finish(r, v, kLanes, false);
    }
  }
}

inline void linearInBytes(const Linear& layer, const Call& call) {
  const size_t groups = ceilDiv(layer.x.columns(), kGroup);
  shareBlocks(call, layer.out, 2 * groups, kTileRows, kPanel, [&](size_t, Range rows, Range columns) {
    InputTile* const inputs = workspace<InputTile>(kBlockTiles * groups);
    const size_t tiles = ceilDiv(rows.size(), kTileRows);
    const size_t height = ceilDiv(tiles, ceilDiv(tiles, kBlockTiles)) * kTileRows;
    for (size_t first = rows.from; first < rows.to; first += height) {
      const size_t end = std::min(rows.to, first + height);
      quantise(layer.x, {first, end}, inputs);
      for (size_t column = columns.from; column < columns.to; column += kPanel) {
        const WeightTile* weights = reinterpret_cast<const WeightTile*>(layer.packed) + column / kPanel * groups;
        for (size_t tile = 0, row = first; row < end; tile++, row += kTileRows)
          multiplyTile(layer, inputs + tile * groups, weights, groups, tile, {row, end}, column);
      }
    }
  });
}
