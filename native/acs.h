// The kernels' inputs and entry points. src/engine/backend.ts says what they compute; sizes are checked there.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "call.h"

namespace stancegraph {

// In the order of LINK_MODELS and CHAINS in src/engine.
enum class Model { TransE, TransD, TransMS, TuckER, RotatE };
enum class Chain { None, Pool, Heads };

struct Space {
  Model model;
  size_t dim;
  const float* core;

  size_t postWidth() const { return model == Model::TransD ? 2 * dim : dim; }
};

struct Posts {
  const float* data;
  size_t count;
  const uint32_t* pick = nullptr;  // If set, post i is row pick[i] of data.
};

struct Graph {
  Space space;
  const float *agree, *disagree;
  Posts known;
  const uint8_t* knownStances;
  Posts pool;
};

// A graph's known posts and pool, worked on once.
struct Held {
  virtual ~Held() = default;
};

struct SumJob {
  Graph graph;
  Posts heads;
  Chain chain;
  bool sorted;
  float limit;  // On the magnitude of posts' values.
};

struct Links {
  Space space;
  const float* relation;
  Posts heads, tails;
};

struct Kernels {
  const char* instructionSet;
  std::unique_ptr<Held> (*hold)(const Graph&, const Call&);
  // Adds three numbers for each head of each job to `sums`, which starts as zeros. `held` may be null.
  void (*linkSums)(std::span<const SumJob>, const Held* held, float* sums, const Call&);
  void (*score)(const Links&, float* matrix, const Call&);
  void (*topK)(const Links&, size_t k, uint32_t* indices, float* scores, const Call&);
};

// The kernels that this processor can run, fastest first.
std::vector<const Kernels*> availableKernels();

}  // namespace stancegraph
