// Compiles the engine's kernels, the tensor runtime's or both for the instruction set that the including file
// describes.
//
// Everything that the linker may share between files is included before the target is switched on. Otherwise it could
// keep an AVX-512 copy of, say, std::vector for all to use. For the same reason acs/ and tensor/ include nothing.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "../acs.h"
#include "../buffer.h"
#include "../tensor.h"

#define ISA_PRAGMA_TEXT(...) _Pragma(#__VA_ARGS__)
#define ISA_PRAGMA(...) ISA_PRAGMA_TEXT(__VA_ARGS__)

#if defined(ISA_TARGET) && defined(__clang__)
ISA_PRAGMA(clang attribute push(__attribute__((target(ISA_TARGET))), apply_to = function))
#elif defined(ISA_TARGET)
ISA_PRAGMA(GCC target(ISA_TARGET))
#endif

namespace stancegraph {
namespace {
#include "../simd.h"
}

#ifdef ISA_KERNELS
namespace {
#include "../acs/link-sums.h"
#include "../acs/score.h"
#include "../acs/top-k.h"
}  // namespace

extern const Kernels ISA_KERNELS = {ISA_NAME, hold, linkSums, score, topK};
#endif

#ifdef ISA_TENSOR
namespace {
namespace tensor {
#include "../tensor/kernels.h"
}  // namespace tensor
}  // namespace

extern const TensorKernels ISA_TENSOR = {ISA_NAME, tensor::packedSize, tensor::run};
#endif
}  // namespace stancegraph

#if defined(ISA_TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif
