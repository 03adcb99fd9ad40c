// The tensor runtime's kernels. src/tensor/program.ts says what each one takes, and in which order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "call.h"

namespace stancegraph {

// A matrix that is a part of another, or has room past the end of each row.
struct Strided {
  float* data = nullptr;
  ptrdiff_t stride = 0;

  float* row(ptrdiff_t at) const { return data + at * stride; }
  Strided from(ptrdiff_t first, ptrdiff_t column) const { return {row(first) + column, stride}; }
};

// One with fewer axes has leading ones of length 1. One that a step lacks has no data.
struct View {
  float* data;
  size_t dims[4], strides[4];

  explicit operator bool() const { return data; }
  size_t size() const { return dims[0] * dims[1] * dims[2] * dims[3]; }
  size_t rows() const { return dims[2]; }
  size_t columns() const { return dims[3]; }
  float* row(size_t at) const { return data + at * strides[2]; }
  Strided matrix() const { return {data, ptrdiff_t(strides[2])}; }
  const int32_t* integers() const { return reinterpret_cast<const int32_t*>(data); }
};

enum class Kernel {
  Map,
  Matmul,
  Reduce,
  Gather,
  Norm,
  NormBack,
  Rotate,
  Dropout,
  Attend,
  AttendBack,
  Widen,
  Pack,
  Linear,
  Adam
};

enum class Function {
  Copy,
  Abs,
  Sign,
  Relu,
  Sin,
  Cos,
  Tanh,
  Sigmoid,
  Sqrt,
  Reciprocal,
  Exp,
  Log,
  Gelu,
  Add,
  Subtract,
  Multiply,
  Equal,
  GeluBack
};

enum class Reduction { Sum, Mean, Max, Squares };

struct Step {
  Kernel kernel;
  View views[10];
  float numbers[7];
};

struct TensorKernels {
  const char* instructionSet;
  // In floats. What a packed matrix holds suits this instruction set alone.
  size_t (*packedSize)(size_t outputs, size_t inputs, bool int8);
  // Runs the first of the steps, and any that follow and can share its work. Gives their count.
  size_t (*run)(std::span<const Step>, bool int8, const Call&);
};

// Those that this processor can run, fastest first.
std::vector<const TensorKernels*> availableTensorKernels();

}  // namespace stancegraph
