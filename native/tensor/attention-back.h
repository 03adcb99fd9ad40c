// Attention's gradients. The weights are worked out again, which costs less than keeping them.
#pragma once

#include "attention.h"

// That of the output is given, and the others are written. `distances` may have no data.
struct AttentionGradients {
  View queries, keys, values, distances, out;
};

class HeadBack : public Head {
 public:
  HeadBack(const Attention& attention, Cutter& cut)
      : Head(attention, cut, attention.longest),
        slopes_(cut(a_.longest, a_.longest)),
        byDistance_(cut(a_.distances ? a_.longest : 0, 2 * a_.longest)),
        distanceRows_{cut(a_.distances ? 2 * a_.longest : 0, width_), cut(a_.distances ? 2 * a_.longest : 0, width_)} {}

  void start(const AttentionGradients& d) {
    for (size_t kind = 0; a_.distances && kind < 2; kind++) {
      copyRows(nearDistances(a_.distances, kind), 2 * a_.longest - 1, width_, distanceRows_[kind]);
      for (size_t row = 0; d.distances && row < d.distances.rows(); row++)
        std::fill_n(part(d.distances, row).data + kind * a_.keys.columns(), width_, 0.f);
    }
  }

  void pull(Sequence s, const AttentionGradients& d) {
    transpose(part(a_.keys, s.start), s.length, width_, keysByChannel_);
    weigh(s, 0, s.count);
    transpose(part(a_.values, s.start), s.length, width_, keysByChannel_);
    multiply({s.count, width_, roundUp(s.length, kLanes), part(d.out, s.first), keysByChannel_, slopes_});
    for (size_t query = 0; query < s.count; query++) throughSoftmax(s, query);

    copyRows(part(d.out, s.first), s.count, width_, rows_);
    multiply({s.length, s.count, width_, {weights_.data, 1}, rows_, part(d.values, s.start), {}, weights_.stride});
    copyRows(part(a_.keys, s.start), s.length, width_, rows_);
    multiply({s.count, s.length, width_, slopes_, rows_, part(d.queries, s.first)});
    if (a_.distances) {
      // Keys meet the distances' queries, at a distance that falls as their query's place rises.
      for (size_t key = 0; key < s.length; key++) {
        float* const row = cleared(key, s.length) + key;
        for (size_t query = 0; query < s.count; query++) *(row - query) = slopes_.row(query)[key];
      }
      addToDistances(s.length, s.length, 1, d);
    }
    copyRows(part(a_.queries, s.first), s.count, width_, rows_);
    const Strided dKeys = part(d.keys, s.start);
    multiply({s.length, s.count, width_, {slopes_.data, 1}, rows_, dKeys, {}, slopes_.stride});
    if (!a_.distances) return;
    addFromDistances(s.length, s.length, 1, dKeys);
    for (size_t query = 0; query < s.count; query++)
      std::copy_n(slopes_.row(query), s.length, cleared(query, s.length) - query);
    addToDistances(s.count, s.length, 0, d);
    addFromDistances(s.count, s.length, 0, part(d.queries, s.first));
  }

 private:
  // Turns the gradients of a query's weights into those of its scores, and leaves the weights as dropout left them.
  void throughSoftmax(Sequence s, size_t query) {
    float *const weights = weights_.row(query), *const slopes = slopes_.row(query);
    if (a_.rate > 0) dropOut(slopes, s, query);
    Vec sum{};
    for (size_t i = 0; i < s.length; i += kLanes) sum += load(weights + i) * load(slopes + i);
    const float mean = addLanes(sum);
    for (size_t i = 0; i < s.length; i += kLanes)
      store(slopes + i, (load(slopes + i) - mean) * load(weights + i) * a_.factor);
    if (a_.rate > 0) dropOut(weights, s, query);
  }

  // `byDistance_` has a token's slopes at each of its sequence's 2 × length - 1 distances. Gives its place for 0.
  float* cleared(size_t token, size_t length) {
    for (size_t i = 0; i < 2 * length - 1; i += kLanes) store(byDistance_.row(token) + i, Vec{});
    return byDistance_.row(token) + length - 1;
  }

  // The tokens are in `rows_`.
  void addToDistances(size_t tokens, size_t length, size_t kind, const AttentionGradients& d) {
    if (!d.distances) return;
    const Strided out = nearDistances(d.distances, kind).from(a_.longest - length, 0);
    multiply({2 * length - 1, tokens, width_, {byDistance_.data, 1}, rows_, out, out, byDistance_.stride});
  }

  // A few tokens at a time, over only the distances that they have.
  void addFromDistances(size_t tokens, size_t length, size_t kind, Strided out) {
    constexpr size_t kTokens = 6;
    for (size_t at = 0; at < tokens; at += kTokens) {
      const size_t rows = std::min(kTokens, tokens - at), first = kind == 0 ? length - at - rows : at;
      multiply({rows, length + rows - 1, width_, byDistance_.from(at, first),
                distanceRows_[kind].from(a_.longest - length + first, 0), out.from(at, 0), out.from(at, 0)});
    }
  }

  const Strided slopes_, byDistance_, distanceRows_[2];
};

inline void attendBack(const AttentionGradients& gradients, const Attention& attention, const Call& call) {
  forEachHead<HeadBack>(
      attention, call, [&](HeadBack& head) { head.start(gradients); },
      [&](HeadBack& head, Sequence s) { head.pull(s, gradients); });
}
