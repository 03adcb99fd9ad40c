// Stable sorting of float keys. One pass deals them into buckets by value; each bucket is radix sorted in cache.
#pragma once

#include "../simd.h"

class Sorter {
 public:
  // Both results stay valid until the next sort.
  const float* keys() const { return keys_.data(); }
  const uint32_t* order() const { return order_.data(); }

  void sort(const float* keys, size_t count, const Call& call) {
    entries_.reserve(count);
    store(keys_.reserve(count) + count, Vec{});
    order_.reserve(count);
    if (count > 2 * kBucketSize) return sortByBuckets(keys, count, call);
    for (size_t i = 0; i < count; i++) entries_[i] = {ordinalOf(keys[i]), uint32_t(i)};
    sortRun(0, count, call);
  }

 private:
  static constexpr size_t kBucketSize = 2048, kMostBuckets = 1024, kChunk = 1 << 15, kMostDigitBits = 11;

  struct Entry {
    uint32_t ordinal, index;
  };

  // Where the bulk of the keys lies. Outliers go to the end buckets instead of squeezing the rest into one.
  static Interval bulkOf(const float* keys, size_t count) {
    std::array<uint32_t, 256> sample;
    for (size_t i = 0; i < sample.size(); i++) sample[i] = ordinalOf(keys[i * count / sample.size()]);
    std::sort(sample.begin(), sample.end());
    return {floatOf(sample[1]), floatOf(sample[sample.size() - 2])};
  }

  void sortByBuckets(const float* keys, size_t count, const Call& call) {
    const size_t buckets = std::min(kMostBuckets, count / kBucketSize), chunks = ceilDiv(count, kChunk);
    const Interval bulk = bulkOf(keys, count);
    const float scale = buckets / std::max(bulk.high - bulk.low, 1e-30f);
    const auto deal = [&](size_t from, size_t to, auto take) {
      for (size_t i = from; i < to; i += kLanes) {
        const Vec place = min(max((load(keys + i) - bulk.low) * scale, Vec{}), splat(buckets - 1));
        const Ints bucket = __builtin_convertvector(place, Ints);
        if (i + kLanes <= to) {
          for (size_t u = 0; u < kLanes; u++) take(bucket[u], i + u);
        } else {
          for (size_t u = 0; i + u < to; u++) take(bucket[u], i + u);
        }
      }
    };

    std::vector<uint32_t> places(chunks * buckets), starts(buckets + 1);
    call.forChunks(count, kChunk, [&](size_t from, size_t to) {
      uint32_t* counts = &places[from / kChunk * buckets];
      deal(from, to, [=](size_t bucket, size_t) { counts[bucket]++; });
    });
    for (size_t bucket = 0, place = 0; bucket < buckets; starts[++bucket] = place)
      for (size_t chunk = 0; chunk < chunks; chunk++) place += std::exchange(places[chunk * buckets + bucket], place);
    call.forChunks(count, kChunk, [&](size_t from, size_t to) {
      uint32_t* next = &places[from / kChunk * buckets];
      Entry* entries = entries_.data();
      deal(from, to, [=](size_t bucket, size_t i) { entries[next[bucket]++] = {ordinalOf(keys[i]), uint32_t(i)}; });
    });
    call.forEach(buckets, [&](size_t bucket) { sortRun(starts[bucket], starts[bucket + 1] - starts[bucket], call); });
  }

  // Sorts entries by the bits in which they differ, lowest digit first, and writes them out.
  void sortRun(size_t start, size_t count, const Call& call) {
    Entry* entries = &entries_[start];
    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
      low = std::min(low, entries[i].ordinal);
      high = std::max(high, entries[i].ordinal);
    }
    Buffer<Entry> scratch;
    if (low < high) {
      const size_t bits = 32 - __builtin_clz(high - low);
      const size_t passes = ceilDiv(bits, std::clamp<size_t>(63 - __builtin_clzll(count), 4, kMostDigitBits));
      const size_t digitBits = ceilDiv(bits, passes), digits = size_t(1) << digitBits;
      Entry* other = scratch.reserve(count);
      for (size_t shift = 0; shift < bits; shift += digitBits, std::swap(entries, other)) {
        call.throwIfStopped();
        const auto digit = [=](Entry entry) { return ((entry.ordinal - low) >> shift) & (digits - 1); };
        uint32_t next[1 << kMostDigitBits];
        std::fill_n(next, digits, 0);
        for (size_t i = 0; i < count; i++) next[digit(entries[i])]++;
        std::exclusive_scan(next, next + digits, next, 0u);
        for (size_t i = 0; i < count; i++) other[next[digit(entries[i])]++] = entries[i];
      }
    }
    float* keys = &keys_[start];
    uint32_t* order = &order_[start];
    for (size_t i = 0; i < count; i++) {
      keys[i] = floatOf(entries[i].ordinal);
      order[i] = entries[i].index;
    }
  }

  Buffer<Entry> entries_;
  Buffer<float> keys_;
  Buffer<uint32_t> order_;
};
