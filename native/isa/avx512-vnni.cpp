#ifdef __x86_64__
#define ISA_TENSOR kAvx512VnniTensor
#define ISA_NAME "avx512-vnni"
#define ISA_LANES 16
#define ISA_TARGET "avx2,fma,avx512f,avx512dq,avx512bw,avx512vnni"
#define ISA_DOT(sums, x, w) _mm512_dpbusd_epi32(__m512i(sums), __m512i(x), __m512i(w))
#include "compile.h"
#endif
