// A set of tails on one axis, ready for either method.
#pragma once

#include "forms.h"
#include "lowering.h"

// The sorted method takes tails in blocks of this many: prefix sums and searches are by block.
constexpr size_t kBlock = 8;

// A column as one relation sees it. Entry j of a prefix sums the first j blocks.
struct Tails {
  const float *z, *t;
  const double *zPrefix, *tPrefix;
  size_t count;
  float c;
  double zTotal, tTotal;
};

class Column {
 public:
  size_t count() const { return count_; }

  // What was taken off the keys, and so must come off the heads' keys too.
  float centre() const { return centre_; }

  Tails tails(size_t relation) const {
    const float* t = values_.data() + (1 + relation) * stride_;
    const double* tPrefix = prefixes_.data() + (1 + relation) * prefixStride_;
    return {values_.data(), t, prefixes_.data(), tPrefix, count_, r_[relation], totals_[0], totals_[1 + relation]};
  }

  template <class Form>
  void fill(const float* keys, size_t count, const Lowering& lowering, Axis axis, const Call& call) {
    constexpr size_t kArrays = Form::kBent ? 3 : 1, kChunk = 1 << 14;
    count_ = count;
    if (count == 0) return;
    const size_t stride = roundUp(count, std::max(kBlock, kLanes)), blocks = ceilDiv(count, kBlock);
    stride_ = Form::kBent ? stride : 0;
    prefixStride_ = Form::kBent ? blocks + 1 : 0;
    centre_ = std::is_same_v<Form, Distance> ? medianOfThree(keys[0], keys[count / 2], keys[count - 1]) : 0;
    for (size_t q = axis.firstRelation; q < axis.endRelation; q++) r_[q] = lowering.r(q, axis.coordinate);
    float* values = values_.reserve(kArrays * stride);
    double* prefixes = prefixes_.reserve(kArrays * (blocks + 1));

    call.forChunks(count, kChunk, [&](size_t from, size_t to) {
      for (size_t i = from; i < to; i += kLanes) {
        const Vec z = load(keys + i) - centre_;
        store(values + i, z);
        if constexpr (Form::kBent)
          for (size_t q = 0; q < 2; q++) store(values + (1 + q) * stride + i, Form::tailT(z, r_[q]));
      }
      for (size_t array = 0; array < kArrays; array++) {
        float* numbers = values + array * stride;
        if (to == count) std::fill(numbers + count, numbers + stride, 0);
        sumBlocks(numbers, from, to, prefixes + array * (blocks + 1) + 1);
      }
    });
    for (size_t array = 0; array < kArrays; array++) {
      double* prefix = prefixes + array * (blocks + 1);
      prefix[0] = 0;
      std::partial_sum(prefix, prefix + blocks + 1, prefix);
      totals_[array] = prefix[blocks];
    }
  }

 private:
  static void sumBlocks(const float* numbers, size_t from, size_t to, double* sums) {
    for (size_t i = from; i < to; i += kBlock) {
      const float* x = numbers + i;
      double halves[4];
      for (size_t u = 0; u < 4; u++) halves[u] = double(x[u]) + x[u + 4];
      sums[i / kBlock] = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    }
  }

  Buffer<float> values_;  // z, then for TransMS t of each relation.
  Buffer<double> prefixes_;
  size_t count_ = 0, stride_ = 0, prefixStride_ = 0;
  float centre_ = 0, r_[2] = {};
  double totals_[3] = {};
};
