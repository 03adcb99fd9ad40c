// 128-bit vectors, with the instructions that every processor of the architecture has.
#define ISA_KERNELS kBaseline
#define ISA_TENSOR kBaselineTensor
#ifdef __aarch64__
#define ISA_NAME "neon"
#else
#define ISA_NAME "baseline"
#endif
#define ISA_LANES 4
#include "compile.h"
