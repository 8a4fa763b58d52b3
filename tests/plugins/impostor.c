/* A shared library that the loader must refuse. The build says what is wrong with it. */
#include <stddef.h>
#include <tpcgpu/backend.h>

#if defined(NEEDS_RUNTIME)
const tpcgpu_backend *function_of_a_missing_runtime(void);
#endif

#if !defined(NO_ENTRY)
const tpcgpu_backend *tpcgpu_backend_entry(uint32_t abi, const tpcgpu_services *offered)
{
    (void)abi, (void)offered;
#if defined(NEEDS_RUNTIME)
    return function_of_a_missing_runtime();
#elif defined(INCOMPLETE)
    static const tpcgpu_backend incomplete = {.abi = TPCGPU_BACKEND_ABI, .name = "cuda"};
    return &incomplete;
#else
    static const tpcgpu_backend newer = {.abi = TPCGPU_BACKEND_ABI + 1};
    return &newer;
#endif
}
#endif
