#ifdef __aarch64__
#define ISA_LAYERS kNeonDotLayers
#define ISA_NAME "neon-dot"
#define ISA_LANES 4
// In assembly, as GCC and Clang have no common way to switch the intrinsic on for a part of a file.
#define ISA_DOT(sums, x, w)                                                                    \
  ({                                                                                           \
    Ints added = sums;                                                                         \
    asm(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b" : "+w"(added) : "w"(x), "w"(w)); \
    added;                                                                                     \
  })
#include "compile.h"
#endif
