// Takes digits to clusters, to an archive and back, without leaving the device.
#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <tpcgpu/tpcgpu.h>
#include <vector>

namespace {

void check(tpcgpu_status status)
{
    if (status != TPCGPU_OK) throw std::runtime_error(tpcgpu_last_error());
}

template <typename T>
using Handle = std::unique_ptr<T, tpcgpu_status (*)(T *)>;

template <typename T, typename Create, typename... Arguments>
Handle<T> make(Create create, tpcgpu_status (*destroy)(T *), Arguments... arguments)
{
    T *handle;
    check(create(arguments..., &handle));
    return {handle, destroy};
}

Handle<tpcgpu_buffer> device_buffer(tpcgpu_context *context, tpcgpu_record record)
{
    return make(tpcgpu_buffer_create, tpcgpu_buffer_destroy, context, record, TPCGPU_MEMORY_DEVICE);
}

struct Clusters {
    explicit Clusters(tpcgpu_context *context)
        : records(device_buffer(context, TPCGPU_RECORD_CLUSTER)),
          counts(device_buffer(context, TPCGPU_RECORD_U32)), argument{sizeof argument,
                                                                      records.get(), counts.get(),
                                                                      nullptr, nullptr}
    {
    }

    Handle<tpcgpu_buffer> records, counts;
    tpcgpu_clusters argument;
};

uint64_t length_of(const Handle<tpcgpu_buffer> &buffer)
{
    tpcgpu_buffer_info info{};
    info.struct_size = sizeof info;
    check(tpcgpu_buffer_describe(buffer.get(), &info));
    return info.length;
}

// Ten pulses in every row of ALICE's TPC.
std::vector<tpcgpu_digit> test_pulses()
{
    std::vector<tpcgpu_digit> digits;
    for (uint8_t sector = 0; sector < 36; sector++)
        for (uint32_t time = 10; time <= 100; time += 10)
            for (uint8_t row = 0; row < 152; row++) digits.push_back({time, 50, sector, row, 30});
    return digits;
}

void round_trip()
{
    const auto owner = make(tpcgpu_context_create, tpcgpu_context_destroy, nullptr);
    tpcgpu_context *context = owner.get();
    const auto clusterizer =
        make(tpcgpu_clusterizer_create, tpcgpu_clusterizer_destroy, context, nullptr);
    const auto compressor =
        make(tpcgpu_compressor_create, tpcgpu_compressor_destroy, context, nullptr);
    const auto decompressor =
        make(tpcgpu_decompressor_create, tpcgpu_decompressor_destroy, context);

    const auto digits = device_buffer(context, TPCGPU_RECORD_DIGIT);
    const auto archive = device_buffer(context, TPCGPU_RECORD_BYTE);
    const Clusters found(context), decoded(context);

    const std::vector<tpcgpu_digit> pulses = test_pulses();
    check(tpcgpu_buffer_write(digits.get(), pulses.data(), pulses.size()));
    const tpcgpu_digits input{sizeof input, digits.get(), 0, nullptr, nullptr};
    check(tpcgpu_clusterizer_run(clusterizer.get(), &input, &found.argument));
    check(tpcgpu_compressor_run(compressor.get(), &found.argument, nullptr, archive.get()));

    check(tpcgpu_decompressor_start(decompressor.get(), archive.get(), &decoded.argument));
    // The host is free here while a GPU works.
    check(tpcgpu_decompressor_wait(decompressor.get()));

    if (length_of(decoded.records) != length_of(found.records))
        throw std::runtime_error("clusters were lost");
    std::cout << "The archive has " << length_of(archive) << " bytes, and all "
              << length_of(decoded.records) << " clusters came back.\n";
}

} // namespace

int main()
{
    try {
        round_trip();
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
