#include "../acs.h"
#include "../tensor.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace stancegraph {

extern const Kernels kBaseline, kAvx2, kAvx512;
extern const Layers kBaselineLayers, kAvx2Layers, kAvxVnniLayers, kAvx512VnniLayers, kNeonDotLayers;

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

std::vector<const Layers*> availableLayers() {
  std::vector<const Layers*> layers;
#ifdef __x86_64__
  if (availableKernels().size() > 1) {
    if (availableKernels()[0] == &kAvx512 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
      layers.push_back(&kAvx512VnniLayers);
    // Clang 14's __builtin_cpu_supports does not know this one.
    unsigned a, b, c, d;
    if (__get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI)) layers.push_back(&kAvxVnniLayers);
    layers.push_back(&kAvx2Layers);
  }
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) layers.push_back(&kNeonDotLayers);
#elif defined(__ARM_FEATURE_DOTPROD)
  layers.push_back(&kNeonDotLayers);
#endif
  layers.push_back(&kBaselineLayers);
  return layers;
}

}  // namespace stancegraph
