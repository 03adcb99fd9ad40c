// The steps of an encoder, which src/encoder/int8-network.ts calls, and of its optimiser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace stancegraph {

// Row-major.
struct Matrix {
  float* data;
  size_t rows, columns;

  float* row(size_t at) const { return data + at * columns; }
};

struct Attention {
  // Each has a row for every token, a sequence after a sequence. The queries may have one for every sequence instead.
  Matrix queries, keys, values;
  std::span<const uint32_t> lengths;
  size_t heads;
  float factor;
  bool causal;
  // DeBERTa's, or else without rows. Row d + rows / 2 - 1 is for a key d places past its query, and the reverse.
  Matrix distanceKeys, distanceQueries;
};

struct AdamFactors {
  float clip, firstRate, secondRate, keep, size, epsilon;
};

struct Layers {
  const char* instructionSet;
  size_t (*packedBytes)(size_t outputs, size_t inputs);
  // `packed` starts as zeros. What it then holds suits this instruction set alone.
  void (*pack)(Matrix weight, const float* bias, void* packed);
  void (*linear)(Matrix x, const void* packed, bool gelu, Matrix out);
  void (*normalise)(std::span<const float* const> terms, const float* gain, const float* bias, float epsilon,
                    Matrix out);
  void (*attend)(const Attention&, Matrix out);
  double (*sumOfSquares)(std::span<const float>);
  void (*adamStep)(std::span<const float> gradient, float* weight, float* first, float* second, AdamFactors);
};

// Those that this processor can run, fastest first.
std::vector<const Layers*> availableLayers();

}  // namespace stancegraph
