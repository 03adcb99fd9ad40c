#ifdef __x86_64__
#define ISA_KERNELS kAvx2
#define ISA_TENSOR kAvx2Tensor
#define ISA_NAME "avx2"
#define ISA_LANES 8
#define ISA_TARGET "avx2,fma"
#include "compile.h"
#endif
