#include "cpu/o2/workshop.h"

#include <stdlib.h>

tpcgpu_status o2_workshop_create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(O2Workshop), state);
}

void o2_workshop_destroy(void *state)
{
    O2Workshop *shop = state;
    for (int i = 0; i < O2_MAX_ARRAYS; i++)
        scratch_release(shop->device->context, &shop->arrays[i]);
    o2_track_finder_release(shop->device, &shop->finder);
    free(shop);
}

void o2_workshop_open(O2Workshop *shop, const tpcgpu_o2_rows *rows)
{
    if (!shop->has_tables) o2_fill_tables(&shop->tables, rows);
    shop->has_tables = true;
    shop->fault = NO_INPUT_FAULT;
}
