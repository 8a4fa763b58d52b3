#include "support/inputs.h"

void *load_records(const char *path, const NpyType *type, uint64_t *length)
{
    uint64_t unused;
    void *records = npy_load(path, type, length ? length : &unused);
    ck_assert_msg(records, "%s", failure_message());
    return records;
}

TpcSimulation tpc_preset(const char *name)
{
    TpcSimulation simulation;
    ASSERT_DONE(tpc_simulation_preset(name, &simulation));
    return simulation;
}

ItsSimulation its_preset(const char *name)
{
    ItsSimulation simulation;
    ASSERT_DONE(its_simulation_preset(name, &simulation));
    return simulation;
}

tpcgpu_digit *simulated_digits(TpcSimulation simulation, uint64_t *length)
{
    TpcFrame frame = {0};
    simulation.labels = false;
    ASSERT_DONE(simulate_tpc(&simulation, &frame));
    free(frame.particles.records);
    *length = frame.digits.length;
    return frame.digits.records;
}

SimulatedRoads simulated_roads(ItsSimulation simulation)
{
    ItsSample sample = {0};
    ASSERT_DONE(simulate_its(&simulation, &sample));
    return (SimulatedRoads){sample.hits.records, sample.roads.records, sample.truth.records,
                            sample.hits.length, sample.truth.length};
}

void free_simulated_roads(SimulatedRoads *roads)
{
    free(roads->hits);
    free(roads->roads);
    free(roads->truth);
}
