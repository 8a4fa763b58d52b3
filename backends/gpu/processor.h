/* Makes the plugin table of a processor from a class with
 *
 *   using Job = tpcgpu_..._job;
 *   explicit Class(const Device &device);
 *   tpcgpu_status start(const Job &job);
 *   tpcgpu_status wait(const Job &job);   synchronises the stream before it succeeds
 *   static tpcgpu_status bound(const Device &, const tpcgpu_bound_request &,
 *                              tpcgpu_memory_bound &);
 *
 * Its device is current in all of them, and a failure leaves nothing in flight.
 */
#ifndef TPCGPU_GPU_PROCESSOR_H
#define TPCGPU_GPU_PROCESSOR_H

#include <new>

#include "gpu/device.h"

namespace gpu {

template <class Processor>
class ProcessorAdapter {
public:
    static const tpcgpu_processor_table *table()
    {
        static const tpcgpu_processor_table functions = {create, destroy, step<&Processor::start>,
                                                         step<&Processor::wait>, bound};
        return &functions;
    }

private:
    explicit ProcessorAdapter(const Device &device) : device_(device), processor_(device) {}

    static tpcgpu_status create(Device *device, void **state)
    {
        *state = new (std::nothrow) ProcessorAdapter(*device);
        return *state ? TPCGPU_OK : FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a processor");
    }

    static void destroy(void *state)
    {
        auto *self = static_cast<ProcessorAdapter *>(state);
        const CurrentDevice current(self->device_.index);
        delete self;
    }

    static tpcgpu_status bound(const Device *device, const tpcgpu_bound_request *request,
                               tpcgpu_memory_bound *bound)
    {
        const CurrentDevice current(device->index);
        TRY(current.status());
        return Processor::bound(*device, *request, *bound);
    }

    template <auto STEP>
    static tpcgpu_status step(void *state, const void *job)
    {
        auto *self = static_cast<ProcessorAdapter *>(state);
        const Device &device = self->device_;
        const CurrentDevice current(device.index);
        TRY(current.status());
        const tpcgpu_status status =
            (self->processor_.*STEP)(*static_cast<const typename Processor::Job *>(job));
        if (status != TPCGPU_OK) {
            (void)GPU_API(StreamSynchronize)(device.upload);
            (void)GPU_API(StreamSynchronize)(device.aside);
            (void)GPU_API(StreamSynchronize)(device.stream);
            (void)GPU_API(StreamSynchronize)(device.download);
        }
        return status;
    }

    const Device &device_;
    Processor processor_;
};

const tpcgpu_processor_table *decoder_table();
const tpcgpu_processor_table *clusterizer_table();

const tpcgpu_processor_table *compressor_table();
const tpcgpu_processor_table *decompressor_table();
const tpcgpu_processor_table *o2_compressor_table();
const tpcgpu_processor_table *o2_decompressor_table();

const tpcgpu_processor_table *tracker_table();

const tpcgpu_processor_table *its_fitter_table();
const tpcgpu_processor_table *tpc_fitter_table();

} // namespace gpu

#endif
