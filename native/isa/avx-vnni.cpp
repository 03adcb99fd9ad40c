#ifdef __x86_64__
#define ISA_TENSOR kAvxVnniTensor
#define ISA_NAME "avx-vnni"
#define ISA_LANES 8
#define ISA_TARGET "avx2,fma,avxvnni"
#define ISA_DOT(sums, x, w) _mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(x), __m256i(w))
#include "compile.h"
#endif
