#ifdef __aarch64__
#define ISA_TENSOR kNeonDotTensor
#define ISA_NAME "neon-dot"
#define ISA_LANES 4
#ifdef __clang__
#define ISA_TARGET "dotprod"
#else
#define ISA_TARGET "arch=armv8.2-a+dotprod"
#endif
// Clang 14 declares the intrinsic only where the whole file may use it.
#define ISA_DOT(sums, x, w)                                           \
  ({                                                                  \
    Ints added = sums;                                                \
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(added) : "w"(x), "w"(w)); \
    added;                                                            \
  })
#include "compile.h"
#endif
