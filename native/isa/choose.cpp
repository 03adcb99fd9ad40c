#include "../acs.h"
#include "../tensor.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace stancegraph {

extern const Kernels kBaseline, kAvx2, kAvx512;
extern const TensorKernels kBaselineTensor, kAvx2Tensor, kAvxVnniTensor, kAvx512VnniTensor, kNeonDotTensor;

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

std::vector<const TensorKernels*> availableTensorKernels() {
  std::vector<const TensorKernels*> kernels;
#ifdef __x86_64__
  if (availableKernels().size() > 1) {
    if (availableKernels()[0] == &kAvx512 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
      kernels.push_back(&kAvx512VnniTensor);
    // Clang 14's __builtin_cpu_supports does not know this one.
    unsigned a, b, c, d;
    if (__get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI)) kernels.push_back(&kAvxVnniTensor);
    kernels.push_back(&kAvx2Tensor);
  }
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) kernels.push_back(&kNeonDotTensor);
#elif defined(__ARM_FEATURE_DOTPROD)
  kernels.push_back(&kNeonDotTensor);
#endif
  kernels.push_back(&kBaselineTensor);
  return kernels;
}

}  // namespace stancegraph
