#ifdef __x86_64__
#define ISA_KERNELS kAvx512
#define ISA_NAME "avx512"
#define ISA_LANES 16
#define ISA_TARGET "avx2,fma,avx512f,avx512dq"
#include "compile.h"
#endif
