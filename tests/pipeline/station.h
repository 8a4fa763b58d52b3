/* A step's processor with its buffers. */
#ifndef TPCGPU_TESTS_PIPELINE_STATION_H
#define TPCGPU_TESTS_PIPELINE_STATION_H

#include "pipeline/sample.h"

typedef struct Station {
    const Step *step;
    void *processor;
    bool owns_processor;
    Buffers in, out;
} Station;

Station open_station(const Step *step, tpcgpu_context *context, const tpcgpu_detector *detector,
                     tpcgpu_memory memory);
/* With the processor of another station, whose step is of the same kind. */
Station open_station_beside(const Station *other, const Step *step, tpcgpu_context *context,
                            tpcgpu_memory memory);
void close_station(const Station *station);

tpcgpu_status load_sample(const Station *station, const Sample *sample);
/* Damages the input so that the step must give TPCGPU_ERROR_DATA. It must not be empty. */
void spoil_input(const Station *station);
tpcgpu_call_size measure_input(const Station *station);

tpcgpu_status start_station(const Station *station);
tpcgpu_status wait_station(const Station *station);
tpcgpu_status run_station(const Station *station);

uint64_t hash_outputs(const Station *station);
bool has_results_of(const Station *station, const Sample *sample);

tpcgpu_buffer_info describe_buffer(const tpcgpu_buffer *buffer);
Array read_array(const tpcgpu_buffer *buffer); /* to be freed */

#endif
