#include "common/services.h"

#include <pthread.h>

const tpcgpu_services *services;

const tpcgpu_backend *services_connect(const tpcgpu_backend *backend, uint32_t abi,
                                       const tpcgpu_services *offered)
{
    /* Written once: other contexts may be reading it by the time a second one is made. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (abi == TPCGPU_BACKEND_ABI && services != offered) services = offered;
    pthread_mutex_unlock(&lock);
    return backend;
}

tpcgpu_status scratch_reserve(tpcgpu_context *context, Scratch *scratch, uint64_t bytes)
{
    if (bytes <= scratch->bytes) return TPCGPU_OK;
    if (scratch->bytes) bytes = with_spare_room(bytes); /* each growth waits for the device */
    scratch_release(context, scratch);
    TRY(services->allocate(context, scratch->memory, bytes, &scratch->data));
    scratch->bytes = bytes;
    return TPCGPU_OK;
}

void scratch_release(tpcgpu_context *context, Scratch *scratch)
{
    services->release(context, scratch->memory, scratch->data, scratch->bytes);
    scratch->data = NULL;
    scratch->bytes = 0;
}

tpcgpu_status resize_outputs(tpcgpu_array *const *outputs, const uint64_t *lengths, int count)
{
    tpcgpu_status status = TPCGPU_OK;
    for (int i = 0; i < count; i++) {
        const tpcgpu_status own = outputs[i] ? services->resize(outputs[i], lengths[i]) : TPCGPU_OK;
        if (own == TPCGPU_ERROR_CAPACITY) status = own;
        else TRY(own);
    }
    return status;
}
