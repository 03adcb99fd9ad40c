// The steps of an encoder, their gradients, and its optimiser. Each runs on the thread that calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace stancegraph {

struct Range {
  size_t from, to;
};

// A matrix that is a part of another, or has room past the end of each row.
struct Strided {
  float* data;
  size_t stride;

  float* row(size_t at) const { return data + at * stride; }
  Strided from(size_t first, size_t column) const { return {row(first) + column, stride}; }
};

// Row-major.
struct Matrix {
  float* data;
  size_t rows, columns;

  float* row(size_t at) const { return data + at * columns; }
  Matrix part(Range range) const { return {row(range.from), range.to - range.from, columns}; }
};

// Matrices of one shape, to be added up.
using Terms = std::span<const float* const>;

struct Norm {
  Terms terms;
  const float *gain, *bias;
  float epsilon;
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

// That of the output is given, and the others are written.
struct AttentionGradients {
  Matrix out, queries, keys, values;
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
  void (*multiply)(Strided a, size_t gap, size_t rows, size_t depth, Strided b, size_t columns, Strided out, bool add);
  void (*activate)(std::span<const float> x, float* out);
  void (*activateBack)(std::span<const float> x, float* gradient);
  void (*normalise)(const Norm&, Range rows, Matrix out);
  void (*normaliseBack)(const Norm&, Range rows, Terms gradients, Matrix out);
  void (*attend)(const Attention&, Range heads, Matrix out);
  void (*attendBack)(const Attention&, Range heads, const AttentionGradients&);
  double (*sumOfSquares)(std::span<const float>);
  void (*adamStep)(std::span<const float> gradient, float* weight, float* first, float* second, AdamFactors);
};

// Those that this processor can run, fastest first.
std::vector<const Layers*> availableLayers();

}  // namespace stancegraph
