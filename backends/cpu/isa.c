#include "cpu/isa.h"

#include <stdlib.h>

static const char *const NAMES[ISA_COUNT] = {"baseline", "avx2", "avx512"};

const char *isa_name(Isa isa) { return NAMES[isa]; }

static Isa widest(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                       __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
                   ? ISA_AVX512
                   : ISA_AVX2;
#endif
    return ISA_BASELINE;
}

tpcgpu_status isa_choose(Isa *isa)
{
    const char *wanted = getenv("TPCGPU_CPU_ISA");
    *isa = widest();
    if (!wanted || !*wanted) return TPCGPU_OK;
    for (Isa named = ISA_BASELINE; named < ISA_COUNT; named++) {
        if (strcmp(wanted, NAMES[named]) != 0) continue;
        if (named > *isa)
            return FAIL(TPCGPU_ERROR_BACKEND, "TPCGPU_CPU_ISA is %s, which this processor lacks",
                        wanted);
        *isa = named;
        return TPCGPU_OK;
    }
    return FAIL(TPCGPU_ERROR_BACKEND, "TPCGPU_CPU_ISA is '%s'; use baseline, avx2 or avx512",
                wanted);
}
