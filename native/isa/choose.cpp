#include "../kernels.h"

namespace stancegraph {

extern const Kernels kBaseline, kAvx2, kAvx512;

std::vector<const Kernels*> availableKernels() {
  std::vector<const Kernels*> kernels;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) kernels.push_back(&kAvx512);
    kernels.push_back(&kAvx2);
  }
#endif
  kernels.push_back(&kBaseline);
  return kernels;
}

}  // namespace stancegraph
