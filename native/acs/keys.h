// A set of posts' keys on one group of axes.
#pragma once

#include "lowering.h"

class Keys {
 public:
  size_t count() const { return count_; }
  const float* on(size_t axis) const { return keys_.data() + axis % kAxisGroup * stride_; }

  void lower(const Lowering& lowering, const Posts& posts, Role role, size_t firstAxis, const Call& call) {
    count_ = posts.count;
    // An odd number of cache lines between axes keeps them from evicting each other.
    stride_ = (ceilDiv(count_, 16) | 1) * 16;
    const size_t axes = std::min(kAxisGroup, lowering.axes() - firstAxis);
    float* keys = keys_.reserve(axes * stride_);
    for (size_t a = 0; a < axes; a++) std::fill(keys + a * stride_ + count_, keys + (a + 1) * stride_, 0);
    call.forChunks(count_, 1 << 13, [&](size_t from, size_t to) {
      for (size_t i = from; i < to; i += kCached)
        lowering.lower(posts, i, std::min(to, i + kCached), role, firstAxis, keys + i, stride_);
    });
  }

 private:
  static constexpr size_t kCached = 128;
  Buffer<float> keys_;
  size_t count_ = 0, stride_ = 0;
};
