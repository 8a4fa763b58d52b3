/* The step from an archive to clusters. */
#include "decompress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "archive_file.h"
#include "commands.h"
#include "detector_file.h"
#include "outputs.h"

static tpcgpu_status create_decompressor(Job *job)
{
    tpcgpu_decompressor *processor;
    const tpcgpu_status status = tpcgpu_decompressor_create(job->context, &processor);
    job->processor = processor;
    return status;
}

DEFINE_ALL_BUT_CREATE(decompressor)

/* --recover and --sectors stand for settings. */
static bool apply_options(Job *job, SectorRange *range)
{
    uint64_t first = (uint64_t)job_setting(job, "first_sector"),
             last = (uint64_t)job_setting(job, "last_sector");
    if (!option_range(job->options, OPTION_SECTORS, TPCGPU_MAX_SECTORS - 1, &first, &last))
        return false;
    if (first > last)
        return USAGE_FAILURE("the first sector, %" PRIu64 ", is above the last, %" PRIu64, first,
                             last);
    *range = (SectorRange){(uint32_t)first, (uint32_t)last};
    return succeeded(set_decompressor(job, "first_sector", range->first)) &&
           succeeded(set_decompressor(job, "last_sector", range->last)) &&
           (!job->options->given[OPTION_RECOVER] ||
            succeeded(set_decompressor(job, "skip_bad_chunks", 1)));
}

static bool adopt_detector(Job *job, const tpcgpu_buffer *archive)
{
    tpcgpu_detector *detector;
    if (!succeeded(tpcgpu_archive_create_detector(archive, &detector))) return false;
    if (job->options->given[OPTION_DETECTOR] && !have_same_tpc(detector, job->detector))
        report_warning("--detector is not used: %s has its own, which is another", job->in);
    tpcgpu_detector_destroy(job->detector);
    job->detector = detector;
    return succeeded(tpcgpu_detector_describe(detector, &job->geometry));
}

static bool load(Job *job, tpcgpu_memory memory)
{
    SectorRange range;
    tpcgpu_buffer **archive = &job->arrays.in[PACKED];
    return apply_options(job, &range) &&
           succeeded(tpcgpu_buffer_create(job->context, TPCGPU_RECORD_BYTE, memory, archive)) &&
           archive_file_read(job->in, range, *archive) && adopt_detector(job, *archive);
}

/* `causes` may be NULL. */
static Damage find_damage(const Job *job, json_t *causes)
{
    Damage damage = {0};
    tpcgpu_chunk_info chunk = {.struct_size = sizeof chunk};
    for (uint32_t i = 0; tpcgpu_decompressor_report_chunk(job->processor, i, &chunk) == TPCGPU_OK;
         i++) {
        damage.whole_chunks += chunk.fault == TPCGPU_CHUNK_WHOLE;
        if (chunk.fault == TPCGPU_CHUNK_WHOLE || chunk.fault == TPCGPU_CHUNK_UNREAD) continue;
        if (!damage.chunks++) {
            damage.first = chunk;
            damage.first_index = i;
        }
        damage.clusters += chunk.clusters;
        char *sector = must_format("%u", chunk.sector);
        if (causes) summary_text(causes, sector, tpcgpu_chunk_fault_name(chunk.fault));
        free(sector);
    }
    return damage;
}

static bool decompress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->out);
    if (succeeded(tpcgpu_decompressor_run(job->processor, arrays->in[PACKED], &clusters)))
        return true;
    double skips;
    tpcgpu_decompressor_get(job->processor, "skip_bad_chunks", &skips);
    return FAILURE("%s: %s%s", job->in, failure_message(),
                   skips == 0 && find_damage(job, NULL).chunks
                       ? "; --recover decodes the chunks that are whole"
                       : "");
}

bool summarize_reading(Job *job, const Arrays *arrays, Damage *damage, uint64_t *extra_bytes)
{
    tpcgpu_archive_info info;
    if (!summarize_archive(job, arrays->in[PACKED], &info)) return false;
    const uint64_t file_bytes = buffer_info(arrays->in[PACKED]).length,
                   decoded = buffer_info(arrays->out[CLUSTERS]).length;
    json_t *summary = job->summary, *causes = json_object();
    *damage = find_damage(job, causes);
    *extra_bytes = file_bytes > info.archive_bytes ? file_bytes - info.archive_bytes : 0;
    summary_count(summary, "sectors", job->geometry.sectors);
    summary_count(summary, "rows", job->geometry.rows);
    summary_count(summary, "clusters", decoded);
    if (decoded != info.clusters) summary_count(summary, "archived_clusters", info.clusters);
    summary_count(summary, "decoded_chunks", damage->whole_chunks);
    summary_count(summary, "lost_clusters", damage->clusters);
    json_object_set_new(summary, "lost_sectors", causes);
    if (*extra_bytes) summary_count(summary, "trailing_bytes", *extra_bytes);
    return true;
}

static bool summarize(Job *job, const Arrays *arrays)
{
    Damage damage;
    uint64_t extra_bytes;
    if (!summarize_reading(job, arrays, &damage, &extra_bytes)) return false;
    if (damage.chunks)
        report_warning("THE OUTPUT IS INCOMPLETE: %" PRIu64 " clusters in %u of %u chunks are lost",
                       damage.clusters, damage.chunks, damage.chunks + damage.whole_chunks);
    return true;
}

static bool add_detector_file(Job *job)
{
    char *path = must_format("%s/" DETECTOR_FILE_NAME, job->out);
    const bool is_needed = detector_file_is_needed(path, job->detector);
    const bool added =
        !is_needed || (spares_inputs(job, path) &&
                       detector_file_write(output_add(&job->output, path), job->detector));
    if (is_needed && added && !access(path, F_OK))
        report_warning("%s describes another TPC, and is replaced", path);
    free(path);
    return added;
}

const Step DECOMPRESS = {PROCESSOR(decompressor, TPCGPU_FOR_DECOMPRESSOR),
                         .in_o2_format = &DECOMPRESS_O2,
                         .inputs = {&PACKED_FILE},
                         .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                         .dependents = CLUSTER_DEPENDENTS,
                         .load = load,
                         .run = decompress,
                         .summarize = summarize,
                         .add_files = add_detector_file};
