#include "program.h"

#include <iterator>
#include <stdexcept>

namespace stancegraph {
namespace {

enum Place : size_t { kAbsent, kScratch, kArrays };

View decodeView(const double*& word, const Program& program, std::span<float> scratch) {
  const size_t place = *word++;
  if (place == kAbsent) return {};
  const std::span<float> memory = place == kScratch ? scratch : program.arrays.at(place - kArrays);
  const size_t offset = *word++;
  const size_t rank = *word++;
  if (rank > 4) throw std::runtime_error("a view has over four axes");
  View view{nullptr, {1, 1, 1, 1}, {}};
  size_t last = offset;
  for (size_t axis = 4 - rank; axis < 4; axis++) {
    view.dims[axis] = *word++;
    view.strides[axis] = *word++;
    last += (view.dims[axis] - 1) * view.strides[axis];
  }
  if (view.size() == 0 || last >= memory.size()) throw std::runtime_error("a view lies outside its memory");
  view.data = memory.data() + offset;
  return view;
}

Step decode(const double*& word, const Program& program, std::span<float> scratch) {
  Step step{Kernel(int(*word++)), {}, {}};
  const size_t views = *word++;
  const size_t numbers = *word++;
  if (views > std::size(step.views) || numbers > std::size(step.numbers))
    throw std::runtime_error("a step is too long");
  for (size_t i = 0; i < numbers; i++) step.numbers[i] = *word++;
  for (size_t i = 0; i < views; i++) step.views[i] = decodeView(word, program, scratch);
  return step;
}

}  // namespace

void Runner::run(const Program& program, const Call& call) {
  Buffer<float> memory;
  if (const std::lock_guard lock(mutex_); !spare_.empty()) {
    memory = std::move(spare_.back());
    spare_.pop_back();
  }
  // Room to spare is free until it is touched, and growing in small steps would touch fresh pages each time.
  if (memory.capacity() < program.scratchSize) memory.reserve(2 * program.scratchSize);
  const std::span<float> scratch(onCacheLine(memory.reserve(program.scratchSize)), program.scratchSize);
  std::vector<Step> steps;
  for (const double* word = program.words.data(); word < program.words.data() + program.words.size();)
    steps.push_back(decode(word, program, scratch));
  for (size_t at = 0; at < steps.size(); at += kernels_.run(std::span(steps).subspan(at), int8_, call))
    call.throwIfStopped();
  const std::lock_guard lock(mutex_);
  spare_.push_back(std::move(memory));
}

void Runner::freeScratch() {
  const std::lock_guard lock(mutex_);
  spare_.clear();
}

}  // namespace stancegraph
