// The three forms. Each gives one coordinate's term of a link from the head's terms (a, b), the tail's (z, t) and the
// relation's c. A link's score is kSign times the sum of its terms.
#pragma once

#include "../simd.h"

// |a - z|: TransE, TransD and RotatE.
struct Distance {
  static constexpr float kSign = -1;
  static constexpr bool kBent = false;
  static ALWAYS_INLINE Vec headA(Vec key, float r) { return key + r; }
  static ALWAYS_INLINE Vec term(Vec a, Vec, Vec z, Vec, Vec) { return abs(a - z); }
};

// |a t + b z + c| with t = tanh(|r| z), which rises with z, and c = r: TransMS.
struct Bent {
  static constexpr float kSign = -1;
  static constexpr bool kBent = true;
  static ALWAYS_INLINE Vec headA(Vec key, float r) { return r < 0 ? key : -key; }
  static ALWAYS_INLINE Vec headB(Vec key, float r, float alpha) { return alpha * key - tanh(key * r); }
  static ALWAYS_INLINE Vec tailT(Vec key, float r) { return tanh(key * std::abs(r)); }
  static ALWAYS_INLINE Vec term(Vec a, Vec b, Vec z, Vec t, Vec c) { return abs(a * t + (b * z + c)); }
};

// a z: TuckER.
struct Product {
  static constexpr float kSign = 1;
  static constexpr bool kBent = false;
  static ALWAYS_INLINE Vec headA(Vec key, float) { return key; }
  static ALWAYS_INLINE Vec term(Vec a, Vec, Vec z, Vec, Vec) { return a * z; }
};

template <class Action>
void withForm(Model model, Action action) {
  if (model == Model::TransMS) return action(Bent{});
  if (model == Model::TuckER) return action(Product{});
  action(Distance{});
}
