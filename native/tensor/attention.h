// Attention in float32, a head and a sequence at a time. Keys lie across the lanes.
#pragma once

#include "activations.h"
#include "copies.h"
#include "products.h"
#include "sharing.h"

struct Attention {
  View queries, keys, values, starts, distances;
  size_t heads;
  float factor;
  size_t before, after;
  float rate, seed;
  size_t longest;

  Attention(const View* v, const float* n)
      : queries(v[0]),
        keys(v[1]),
        values(v[2]),
        starts(v[3]),
        distances(v[4]),
        heads(n[0]),
        factor(n[1]),
        before(n[2]),
        after(n[3]),
        rate(n[4]),
        seed(n[5]),
        longest(n[6]) {}

  size_t sequences() const { return starts.size() - 1; }
};

// Its `length` tokens start at row `start`, and its `count` queries at `first`.
struct Sequence {
  size_t start, length, first, count;

  Sequence(const Attention& a, size_t at) {
    const bool single = a.queries.rows() < a.keys.rows();
    start = a.starts.integers()[at];
    length = a.starts.integers()[at + 1] - start;
    first = single ? at : start;
    count = single ? 1 : length;
  }
};

// Cuts matrices from a block of memory. Without a block it only counts.
struct Cutter {
  float* block;
  size_t used = 0;

  // Rows are an odd number of cache lines apart, so that a column does not crowd one set of the cache.
  Strided operator()(size_t rows, size_t columns) {
    const size_t stride = (ceilDiv(columns, 16) | 1) * 16;
    return {block ? block + std::exchange(used, used + rows * stride) : (used += rows * stride, nullptr),
            ptrdiff_t(stride)};
  }
};

// Scores with distances, over some of a head's channels. The queries of a tile are a vector's lanes apart, so that its
// pairs of a query and a vector of keys share their rows of distances along each diagonal.
struct DistanceTile {
  Strided queries, keys, distanceKeys, distanceQueries, scores;
  size_t channels;
  bool adds;
};

constexpr size_t kTileQueries = kRegisters / 8, kTileKeys = kRegisters == 32 ? 4 : 3;

template <size_t Queries, size_t Keys>
void scoreWithDistances(const DistanceTile& tile) {
  const DistanceTile t = tile;
  Vec sums[Queries][Keys];
  UNROLLED for (size_t i = 0; i < Queries; i++) {
    UNROLLED for (size_t j = 0; j < Keys; j++) sums[i][j] =
        t.adds ? load(t.scores.row(i * kLanes) + j * kLanes) : Vec{};
  }
  for (size_t c = 0; c < t.channels; c++) {
    Vec queries[Queries], keys[Keys];
    UNROLLED for (size_t i = 0; i < Queries; i++) queries[i] = splat(t.queries.row(i * kLanes)[c]);
    UNROLLED for (size_t j = 0; j < Keys; j++) keys[j] = load(t.keys.row(c) + j * kLanes);
    UNROLLED for (int diagonal = 1 - int(Queries); diagonal < int(Keys); diagonal++) {
      const Vec farKey = pinned(load(t.distanceKeys.row(c) + diagonal * int(kLanes)));
      const Vec farQuery = pinned(load(t.distanceQueries.row(c) + diagonal * int(kLanes)));
      UNROLLED for (int i = 0; i < int(Queries); i++) {
        const int j = i + diagonal;
        if (j < 0 || j >= int(Keys)) continue;
        sums[i][j] += queries[i] * (keys[j] + farKey);
        sums[i][j] += keys[j] * farQuery;
      }
    }
  }
  UNROLLED for (size_t i = 0; i < Queries; i++) {
    UNROLLED for (size_t j = 0; j < Keys; j++) store(t.scores.row(i * kLanes) + j * kLanes, sums[i][j]);
  }
}

template <size_t... Shape>
constexpr auto distanceTiles(std::index_sequence<Shape...>) {
  return std::array{scoreWithDistances<Shape / kTileKeys + 1, Shape % kTileKeys + 1>...};
}

class Head {
 public:
  // The scores of this many queries stay in the cache.
  static constexpr size_t kBlock = 64;

  Head(const Attention& attention, Cutter& cut, size_t block = kBlock)
      : a_(attention),
        width_(a_.keys.columns() / a_.heads),
        keysByChannel_(cut(width_, a_.longest)),
        rows_(cut(a_.longest, width_)),
        weights_(cut(std::min(block, a_.longest), a_.longest)),
        distancesByChannel_(cut(a_.distances ? 2 * width_ : 0, 2 * a_.longest + 2 * kLanes)) {}

  void choose(size_t head) {
    head_ = head;
    if (!a_.distances) return;
    const size_t count = 2 * a_.longest - 1;
    for (size_t kind = 0; kind < 2; kind++)
      transpose(nearDistances(a_.distances, kind), count, width_, distancesByChannel_.from(kind * width_, 0));
    // The lanes past a sequence's last key read on into this vector.
    for (size_t c = 0; c < 2 * width_; c++) store(distancesByChannel_.row(c) + roundUp(count, kLanes), Vec{});
  }

  void attend(Sequence s, const View& out) {
    transpose(part(a_.keys, s.start), s.length, width_, keysByChannel_);
    copyRows(part(a_.values, s.start), s.length, width_, rows_);
    for (size_t query = 0; query < s.count; query += kBlock) {
      const size_t count = std::min(kBlock, s.count - query);
      weigh(s, query, count);
      for (size_t i = 0; a_.rate > 0 && i < count; i++) dropOut(weights_.row(i), s, query + i);
      multiply({count, s.length, width_, weights_, rows_, part(out, s.first + query)});
    }
  }

  // Its rows are far apart, so the processor does not fetch them ahead by itself.
  void prefetch(Sequence s) const {
    const auto fetch = [&](const View& matrix, size_t first, size_t count) {
      for (size_t row = first; row < first + std::min(count, kBlock); row++)
        for (size_t i = 0; i < width_; i += 16) __builtin_prefetch(part(matrix, row).data + i, 0, 2);
    };
    fetch(a_.keys, s.start, s.length);
    fetch(a_.values, s.start, s.length);
    fetch(a_.queries, s.first, s.count);
  }

 protected:
  Strided part(const View& matrix, size_t row) const { return matrix.matrix().from(row, head_ * width_); }

  // The 2 × longest - 1 rows around distance 0, of the keys or the queries.
  Strided nearDistances(const View& table, size_t kind) const {
    return part(table, table.rows() / 2 + 1 - a_.longest).from(0, kind * a_.keys.columns());
  }

  // Leaves the weights of `count` queries from `query` on in `weights_`. It needs `keysByChannel_`.
  void weigh(Sequence s, size_t query, size_t count) {
    const Strided queries = part(a_.queries, s.first + query);
    if (a_.distances)
      scoreAllWithDistances(queries, query, count, s.length);
    else
      multiply({count, width_, roundUp(s.length, kLanes), queries, keysByChannel_, weights_});
    softmax(query, count, s.length);
  }

  void dropOut(float* weights, Sequence s, size_t query) const {
    const size_t place = ((s.first + query) * a_.heads + head_) * a_.longest;
    for (size_t i = 0; i < s.length; i += kLanes)
      store(weights + i, load(weights + i) * dropoutFactors(place + i, a_.rate, a_.seed));
  }

  const Attention& a_;
  const size_t width_;
  size_t head_ = 0;
  const Strided keysByChannel_, rows_, weights_, distancesByChannel_;

 private:
  void scoreAllWithDistances(Strided queries, size_t firstQuery, size_t count, size_t length) {
    static constexpr auto kTiles = distanceTiles(std::make_index_sequence<kTileQueries * kTileKeys>());
    // A few channels at a time, whose distances fit the first cache.
    constexpr size_t kChannels = 32;
    for (size_t c = 0; c < width_; c += kChannels) {
      for (size_t key = 0; key < length; key += kTileKeys * kLanes) {
        const size_t keys = std::min(kTileKeys, ceilDiv(length - key, kLanes));
        for (size_t band = 0; band < count; band += kTileQueries * kLanes) {
          for (size_t query = band; query < std::min(count, band + kLanes); query++) {
            const Strided distances = distancesByChannel_.from(c, a_.longest - 1 + key - firstQuery - query);
            const size_t height = std::min(kTileQueries, ceilDiv(count - query, kLanes));
            kTiles[(height - 1) * kTileKeys + keys - 1]({queries.from(query, c), keysByChannel_.from(c, key), distances,
                                                         distances.from(width_, 0), weights_.from(query, key),
                                                         std::min(kChannels, width_ - c), c > 0});
          }
        }
      }
    }
  }

  // A vector's worth of queries at a time, whose highest scores and sums are then found together.
  void softmax(size_t firstQuery, size_t count, size_t length) {
    const size_t end = roundUp(length, kLanes);
    const float factor = a_.factor * kLog2E;
    const Vec hidden = splat(-INFINITY);
    const Ints pastEnd = laneNumbers() + int32_t(end - kLanes) >= int32_t(length);
    for (size_t first = 0; first < count; first += kLanes) {
      const size_t rows = std::min(kLanes, count - first);
      Vec partial[kLanes];
      std::fill(partial + rows, partial + kLanes, splat(1));
      for (size_t r = 0; r < rows; r++) {
        float* const scores = weights_.row(first + r);
        const size_t place = firstQuery + first + r;
        store(scores + end - kLanes, pastEnd ? hidden : load(scores + end - kLanes));
        if (place > a_.before) std::fill_n(scores, place - a_.before, -INFINITY);
        if (place + a_.after + 1 < length) std::fill(scores + place + a_.after + 1, scores + length, -INFINITY);
        Vec high = load(scores);
        for (size_t i = kLanes; i < end; i += kLanes) high = max(high, load(scores + i));
        partial[r] = high;
      }
      const Vec highs = foldEach(partial, [](Vec a, Vec b) { return max(a, b); });
      for (size_t r = 0; r < rows; r++) {
        float* const scores = weights_.row(first + r);
        Vec sum{};
        for (size_t i = 0; i < end; i += kLanes) {
          const Vec weights = exp2((load(scores + i) - highs[r]) * factor);
          store(scores + i, weights);
          sum += weights;
        }
        partial[r] = sum;
      }
      const Vec inverses = 1 / foldEach(partial, [](Vec a, Vec b) { return a + b; });
      for (size_t r = 0; r < rows; r++) {
        float* const weights = weights_.row(first + r);
        for (size_t i = 0; i < end; i += kLanes) store(weights + i, load(weights + i) * inverses[r]);
      }
    }
  }
};

// Calls visit(worker, sequence) for each head and sequence, and start(worker) before a head's first.
template <class Worker>
void forEachHead(const Attention& a, const Call& call, auto start, auto visit) {
  share(call, a.heads, a.keys.size() / a.heads * 8, 1, [&](size_t from, size_t to) {
    Cutter counter{nullptr};
    const Worker sized(a, counter);
    Cutter cut{workspace<float>(counter.used)};
    Worker worker(a, cut);
    for (size_t head = from; head < to; head++) {
      worker.choose(head);
      start(worker);
      for (size_t at = 0; at < a.sequences(); at++) {
        if (at + 1 < a.sequences()) worker.prefetch(Sequence(a, at + 1));
        visit(worker, Sequence(a, at));
      }
    }
  });
}

inline void attend(const View& out, const Attention& attention, const Call& call) {
  forEachHead<Head>(attention, call, [](Head&) {}, [&](Head& head, Sequence s) { head.attend(s, out); });
}
