/* Instruction sets, chosen at run time.
 *
 * A file named *_simd.c is built once for each, with LANES 32-bit lanes to a vector. It names what
 * it exports ISA_NAME(x). Its header says ISA_DECLARE(type, x), and ISA_PICK(isa, x) is the
 * address of one of them.
 */
#ifndef TPCGPU_CPU_ISA_H
#define TPCGPU_CPU_ISA_H

#include "common/services.h"

typedef enum Isa { ISA_BASELINE, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define ISA_NAME(name) ISA_EXPAND(name, ISA)

#if defined(__x86_64__)
#define ISA_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define ISA_PICK(isa, name) \
    ((isa) == ISA_AVX512 ? &name##_avx512 : (isa) == ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define ISA_DECLARE(type, name) extern type name##_baseline
#define ISA_PICK(isa, name) ((void)(isa), &name##_baseline)
#endif

/* The one that TPCGPU_CPU_ISA names, or else the widest that the processor has. */
tpcgpu_status isa_choose(Isa *isa);
const char *isa_name(Isa isa);

#endif
