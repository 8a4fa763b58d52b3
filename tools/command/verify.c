/* `verify` is the decompression without its output. */
#include <inttypes.h>
#include <math.h>

#include "commands.h"
#include "decompress.h"

static bool summarize_bits(Job *job, const tpcgpu_buffer *archive)
{
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    tpcgpu_archive_bits bits = {.struct_size = sizeof bits};
    if (!succeeded(tpcgpu_archive_describe(archive, &info))) return false;
    if (!info.clusters) return true;
    if (!succeeded(tpcgpu_archive_estimate_bits(archive, &bits))) return false;
    const struct {
        const char *name;
        double bits;
    } parts[] = {{"time", bits.time},
                 {"pad", bits.pad},
                 {"sigma_time", bits.sigma_time},
                 {"sigma_pad", bits.sigma_pad},
                 {"q_max", bits.q_max},
                 {"q_tot", bits.q_tot},
                 {"flags", bits.flags},
                 {"chains", bits.chains},
                 {"streams", bits.streams},
                 {"head", bits.head}};
    json_t *shares = json_object();
    for (size_t i = 0; i < COUNT(parts); i++)
        summary_real(shares, parts[i].name,
                     round(100 * parts[i].bits / (double)info.clusters) / 100);
    json_object_set_new(job->summary, "estimated_bits", shares);
    return true;
}

/* The summary is printed for a damaged archive too. */
static bool judge(Job *job, Damage damage, uint64_t extra_bytes)
{
    const bool is_whole = !damage.chunks && !extra_bytes;
    json_object_set_new(job->summary, "whole", json_boolean(is_whole));
    if (is_whole) return true;
    summary_print(job->summary, job->options->given[OPTION_JSON]);
    if (!damage.chunks)
        return FAILURE("%s is damaged: %" PRIu64 " bytes follow the archive's end", job->in,
                       extra_bytes);
    return FAILURE("%s is damaged in %u of %u chunks, first in chunk %u (sector %u); decompress "
                   "--recover decodes the others",
                   job->in, damage.chunks, damage.chunks + damage.whole_chunks, damage.first_index,
                   damage.first.sector);
}

/* Or else a damaged file could be called whole. */
static bool reads_all_sectors(const Job *job)
{
    return (job_setting(job, "first_sector") == 0 &&
            job_setting(job, "last_sector") == TPCGPU_MAX_SECTORS - 1) ||
           USAGE_FAILURE("verify reads all sectors, and takes no first_sector or last_sector");
}

bool command_verify(const Command *self, const Options *options, json_t *summary)
{
    Job job = {
        .step = &DECOMPRESS, .options = options, .in = options->words[1], .summary = summary};
    Damage damage;
    uint64_t extra_bytes;
    report_stage("verifying", 0, 1);
    const bool is_whole = job_open(&job, self->name) && reads_all_sectors(&job) &&
                          DECOMPRESS.load(&job, TPCGPU_MEMORY_HOST) &&
                          succeeded(DECOMPRESS.set(&job, "skip_bad_chunks", 1)) &&
                          job_create_outputs(&job, TPCGPU_MEMORY_DEVICE, &job.arrays) &&
                          DECOMPRESS.run(&job, &job.arrays) &&
                          summarize_reading(&job, &job.arrays, &damage, &extra_bytes) &&
                          summarize_bits(&job, job.arrays.in[PACKED]) &&
                          judge(&job, damage, extra_bytes);
    job_close(&job);
    return is_whole;
}
