// Hands a step to its kernel.
#pragma once

#include "attention-back.h"
#include "linear.h"
#include "map.h"
#include "rows.h"

// A packed matrix starts on a line of the cache.
inline size_t packedSize(size_t outputs, size_t inputs, bool int8) {
  return 16 + (int8 ? packedBytes(outputs, inputs) / sizeof(float) : packedFloats(outputs, inputs));
}

inline Linear linearOf(const Step& step) {
  const View* v = step.views;
  return {v[0], v[1], onCacheLine(v[2].data), v[3].data, v[4].matrix(), step.numbers[0] != 0};
}

// Whether a step may run alongside an earlier layer. Its output may have been given memory that only that layer read.
inline bool goesWith(const Step& step, const Linear& earlier) {
  if (step.kernel != Kernel::Linear) return false;
  const Linear next = linearOf(step);
  const auto overwrites = [&](const float* read) {
    return read >= next.out.data && read < next.out.data + next.out.size();
  };
  return next.x.data == earlier.x.data && next.x.size() == earlier.x.size() && next.out.rows() == earlier.out.rows() &&
         next.out.size() == earlier.out.size() && !next.addend.data && !earlier.addend.data &&
         !overwrites(earlier.bias);
}

// Queries, keys and values come from one input, which is then quantised once.
inline size_t runLinearInBytes(std::span<const Step> steps, const Call& call) {
  Linear layers[3] = {linearOf(steps[0])};
  size_t count = 1;
  for (; count < std::min(steps.size(), std::size(layers)); count++) {
    if (!std::all_of(layers, layers + count, [&](const Linear& earlier) { return goesWith(steps[count], earlier); }))
      break;
    layers[count] = linearOf(steps[count]);
  }
  linearInBytes({layers, count}, call);
  return count;
}

inline void runOne(const Step& step, bool int8, const Call& call) {
  const View* v = step.views;
  const float* n = step.numbers;
  switch (step.kernel) {
    case Kernel::Map: return map(v[0], v[1], v[2], Function(int(n[0])), int8, call);
    case Kernel::Matmul: return matmul(v[0], v[1], v[2], v[3], call);
    case Kernel::Reduce: return reduce(v[0], v[1], v[2], Reduction(int(n[0])), call);
    case Kernel::Gather: return gather(v[0], v[1], v[2], call);
    case Kernel::Norm: return norm(v[0], v[1], v[2].data, v[3].data, n[0], call);
    case Kernel::NormBack: return normBack(v[0], v[1], v[2], v[3].data, n[0], call);
    case Kernel::Rotate: return rotate(v[0], v[1], v[2], v[3], n[0], call);
    case Kernel::Dropout: return dropout(v[0], v[1], n[0], n[1], call);
    case Kernel::Attend: return attend(v[0], Attention(v + 1, n), call);
    case Kernel::AttendBack: return attendBack({v[0], v[1], v[2], v[3], v[4]}, Attention(v + 5, n), call);
    case Kernel::Widen: return widen(v[0], v[1], n[0], call);
    case Kernel::Pack:
      if (int8) return packBytes(reinterpret_cast<WeightTile*>(onCacheLine(v[0].data)), v[1], call);
      return packFloats(onCacheLine(v[0].data), v[1], call);
    case Kernel::Linear: return linearInFloats(linearOf(step), call);
    case Kernel::Adam: return adam(step, call);
  }
}

inline size_t run(std::span<const Step> steps, bool int8, const Call& call) {
  if (int8 && steps[0].kernel == Kernel::Linear) return runLinearInBytes(steps, call);
  runOne(steps[0], int8, call);
  return 1;
}
