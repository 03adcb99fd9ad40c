// Runs the programs of src/tensor/backends/native.ts.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "buffer.h"
#include "tensor.h"

namespace stancegraph {

struct Program {
  std::vector<double> words;
  std::vector<std::span<float>> arrays;
  size_t scratchSize;
};

class Runner {
 public:
  Runner(const TensorKernels& kernels, bool int8) : kernels_(kernels), int8_(int8) {}

  size_t packedSize(size_t outputs, size_t inputs) const { return kernels_.packedSize(outputs, inputs, int8_); }

  // Any number may run at once. Each borrows scratch memory that an earlier one has touched.
  void run(const Program& program, const Call& call);
  void freeScratch();

 private:
  const TensorKernels& kernels_;
  const bool int8_;
  std::mutex mutex_;
  std::vector<Buffer<float>> spare_;
};

}  // namespace stancegraph
