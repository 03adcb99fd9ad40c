// From the five link models to the three forms: a link score is a sum over coordinates, each a function of one number
// of the head and one of the tail. Those numbers are the posts' keys.
#pragma once

#include "../simd.h"

enum class Role { Head, Tail };

// A coordinate, with the relations for which posts have the same keys there: both under TransE and TransMS, else one.
struct Axis {
  size_t coordinate, firstRelation, endRelation;
};

// Axes are lowered this many at a time, so that a pass over the posts uses what it reads.
constexpr size_t kAxisGroup = 8;

class Lowering {
 public:
  // Distances do not change when all keys move together. Moving `typical` posts to zero keeps float32's digits.
  Lowering(const Space& space, std::span<const float* const> relations, const Posts& typical)
      : space_(space),
        relationCount_(relations.size()),
        axesPerCoordinate_(space.model == Model::TransE || space.model == Model::TransMS ? 1 : relations.size()),
        terms_(roundUp(axes(), kAxisGroup)) {
    std::copy(relations.begin(), relations.end(), relations_.begin());
    if (space.model == Model::TuckER) mixCore();
    if (space.model == Model::TuckER || space.model == Model::TransMS) return;
    const float* sample[] = {row(typical, 0), row(typical, typical.count / 2), row(typical, typical.count - 1)};
    const double leans[] = {lean(sample[0]), lean(sample[1]), lean(sample[2])};
    for (size_t a = 0; a < axes(); a++) {
      Terms& terms = terms_[a] = termsOf(axis(a));
      const auto key = [&](int i) { return sample[i][terms.own] + terms.leanWeight * leans[i]; };
      terms.origin = medianOfThree(key(0), key(1), key(2));
    }
  }

  size_t axes() const { return space_.dim * axesPerCoordinate_; }

  Axis axis(size_t a) const {
    if (axesPerCoordinate_ == 1) return {a, 0, relationCount_};
    return {a / 2, a % 2, a % 2 + 1};
  }

  // Whether a post has one key as a head and as a tail.
  bool symmetric() const { return space_.model != Model::RotatE && space_.model != Model::TuckER; }

  // The relation's number at a coordinate, where the model leaves one to the form.
  float r(size_t relation, size_t coordinate) const { return symmetric() ? relations_[relation][coordinate] : 0; }
  float alpha(size_t relation) const { return space_.model == Model::TransMS ? relations_[relation][space_.dim] : 0; }

  // Writes the keys of posts [from, to) on the group of axes that starts at `first`: keys[axis * stride + post - from].
  void lower(const Posts& posts, size_t from, size_t to, Role role, size_t first, float* keys, size_t stride) const {
    const size_t count = std::min(kAxisGroup, axes() - first);
    const Terms* terms = &terms_[first];
    const auto each = [&](auto keyOf) {
      for (size_t i = from; i < to; i++) {
        const float* post = row(posts, i);
        const double postLean = lean(post);
        for (size_t a = 0; a < count; a++) keys[a * stride + i - from] = float(keyOf(post, postLean, a));
      }
    };
    if (space_.model == Model::TuckER && role == Role::Head) {
      for (size_t i = from; i < to; i += kMixed) mixPosts(posts, i, to, first, keys + i - from, stride);
    } else if (space_.model == Model::TuckER) {
      each([&](const float* post, double, size_t a) { return post[axis(first + a).coordinate]; });
    } else if (space_.model == Model::RotatE && role == Role::Head) {
      each([&](const float* post, double, size_t a) {
        return post[terms[a].own] * terms[a].cosine + post[terms[a].partner] * terms[a].sine - terms[a].origin;
      });
    } else if (space_.model == Model::TransD || space_.model == Model::RotatE) {
      each([&](const float* post, double postLean, size_t a) {
        return post[terms[a].own] + terms[a].leanWeight * postLean - terms[a].origin;
      });
    } else {
      for (size_t a = 0; a < count; a++) {
        const float origin = terms[a].origin;
        for (size_t i = from; i < to; i++) keys[a * stride + i - from] = row(posts, i)[first + a] - origin;
      }
    }
  }

 private:
  struct Terms {
    size_t own = 0, partner = 0;
    double origin = 0, leanWeight = 0, cosine = 0, sine = 0;
  };

  const float* row(const Posts& posts, size_t i) const {
    return posts.data + (posts.pick ? posts.pick[i] : i) * space_.postWidth();
  }

  // TransD's e_p · e, by which a post moves along r_p.
  double lean(const float* post) const {
    if (space_.model != Model::TransD) return 0;
    double sums[4] = {};
    size_t k = 0;
    for (; k + 4 <= space_.dim; k += 4)
      for (size_t u = 0; u < 4; u++) sums[u] += double(post[k + u]) * post[space_.dim + k + u];
    for (; k < space_.dim; k++) sums[0] += double(post[k]) * post[space_.dim + k];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }

  Terms termsOf(const Axis& axis) const {
    const float* relation = relations_[axis.firstRelation];
    const size_t k = axis.coordinate, half = space_.dim / 2;
    Terms terms{.own = k};
    if (space_.model == Model::TransD) terms.leanWeight = relation[space_.dim + k];
    if (space_.model == Model::RotatE) {
      const double angle = relation[k % half];
      terms.partner = (k + half) % space_.dim;
      terms.cosine = std::cos(angle);
      terms.sine = k < half ? -std::sin(angle) : std::sin(angle);
    }
    return terms;
  }

  // TuckER's core times each relation, as mixed_[group of axes][head's coordinate][axis in the group].
  void mixCore() {
    const size_t dim = space_.dim;
    mixed_.resize(terms_.size() * dim);
    std::vector<double> sums(dim);
    for (size_t relation = 0; relation < relationCount_; relation++) {
      for (size_t i = 0; i < dim; i++) {
        std::fill(sums.begin(), sums.end(), 0);
        for (size_t j = 0; j < dim; j++) {
          const double weight = relations_[relation][j];
          for (size_t k = 0; k < dim; k++) sums[k] += weight * space_.core[(i * dim + j) * dim + k];
        }
        for (size_t k = 0; k < dim; k++) {
          const size_t a = k * relationCount_ + relation;
          mixed_[(a / kAxisGroup * dim + i) * kAxisGroup + a % kAxisGroup] = float(sums[k]);
        }
      }
    }
  }

  static constexpr size_t kMixed = 4;  // Posts mixed at once, to hide the latency of their sums.

  void mixPosts(const Posts& posts, size_t from, size_t to, size_t first, float* keys, size_t stride) const {
    typedef float Group __attribute__((vector_size(4 * kAxisGroup)));
    const float* rows[kMixed];
    for (size_t u = 0; u < kMixed; u++) rows[u] = row(posts, std::min(from + u, to - 1));
    Group sums[kMixed] = {};
    for (size_t i = 0; i < space_.dim; i++) {
      Group weights;
      std::memcpy(&weights, &mixed_[first * space_.dim + i * kAxisGroup], sizeof weights);
      for (size_t u = 0; u < kMixed; u++) sums[u] += rows[u][i] * weights;
    }
    for (size_t a = 0; a < std::min(kAxisGroup, axes() - first); a++)
      for (size_t u = 0; u < std::min(kMixed, to - from); u++) keys[a * stride + u] = sums[u][a];
  }

  Space space_;
  std::array<const float*, 2> relations_{};
  size_t relationCount_, axesPerCoordinate_;
  std::vector<Terms> terms_;
  std::vector<float> mixed_;
};
