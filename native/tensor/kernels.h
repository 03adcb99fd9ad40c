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

inline void run(const Step& step, bool int8, const Call& call) {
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
    case Kernel::Linear:
      return (int8 ? linearInBytes : linearInFloats)(
          {v[0], v[1], onCacheLine(v[2].data), v[3].data, v[4].matrix(), n[0] != 0}, call);
    case Kernel::Adam: return adam(step, call);
  }
}
