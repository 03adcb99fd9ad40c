// What a kernel knows of the call it serves: its threads, whether to stop, and how far it has come.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "pool.h"

namespace stancegraph {

// Shared with JavaScript, as an Int32Array.
struct Control {
  std::atomic<int32_t> stop, millionthsDone;
};

class Call {
 public:
  // With no pool, everything runs on the calling thread.
  Call(Pool* pool, Control& control) : pool_(pool), control_(control) {}

  size_t threads() const { return pool_ ? pool_->size() : 1; }

  // This thread, and those that have no call of their own just now.
  size_t freeThreads() const { return pool_ ? 1 + pool_->idle() : 1; }

  // The same call, for work that is too small to share out.
  Call alone() const { return Call(nullptr, control_); }

  void throwIfStopped() const {
    if (control_.stop.load(std::memory_order_relaxed)) throw std::runtime_error("the call was stopped");
  }

  // Counts the part of the call from one share of it to another as done. Rounding the ends lets tiny parts add up.
  void finished(double from, double to) const {
    const int32_t step = int32_t(to * 1e6) - int32_t(from * 1e6);
    if (step) control_.millionthsDone.fetch_add(step, std::memory_order_relaxed);
  }

  template <class Body>
  void forEach(size_t count, Body body) const {
    const auto item = [&](size_t i) {
      throwIfStopped();
      body(i);
    };
    if (count > 1 && threads() > 1) return pool_->forEach(count, item);
    for (size_t i = 0; i < count; i++) item(i);
  }

  // Runs body(from, to) over [0, count) in chunks. They never depend on the thread count, so neither do results.
  template <class Body>
  void forChunks(size_t count, size_t chunk, Body body) const {
    forEach((count + chunk - 1) / chunk, [&](size_t i) { body(i * chunk, std::min(count, (i + 1) * chunk)); });
  }

 private:
  Pool* pool_;
  Control& control_;
};

}  // namespace stancegraph
