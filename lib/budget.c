#include "budget.h"

#include <inttypes.h>

/* Above any input, and low enough that no bound overflows. */
#define MAX_LENGTH (UINT64_C(1) << 40)

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t shortfall(uint64_t needed, uint64_t held) { return larger(needed, held) - held; }

static uint64_t greatest_length(const Processor *processor, const tpcgpu_call_size *size,
                                const tpcgpu_memory_bound *bound, OutputKind kind)
{
    const tpcgpu_pad_plane *plane = &processor->detector->plane;
    switch (kind) {
    case OUT_DIGITS: return bound->digits;
    case OUT_CLUSTERS: return bound->clusters;
    case OUT_COUNTS: /* an archive brings its own detector */
        return processor->type->kind == TPCGPU_PROCESSOR_DECOMPRESSOR
                   ? (uint64_t)TPCGPU_MAX_SECTORS * TPCGPU_MAX_ROWS
                   : (uint64_t)plane->sectors * plane->rows;
    case OUT_LABELS: return bound->labels;
    case OUT_LABEL_OFFSETS: return size->labels ? bound->clusters + 1 : 0;
    case OUT_TRACKS:
    case OUT_EXTRAS: return bound->tracks;
    case OUT_HITS: return bound->track_hits;
    case OUT_ATTACHMENT: return size->clusters;
    case OUT_ITS_TRACKS: return bound->its_tracks;
    default: return bound->compressed_bytes;
    }
}

static uint64_t output_bytes(const Processor *processor, const tpcgpu_call_size *size,
                             const tpcgpu_memory_bound *bound, OutputKind kind)
{
    return with_spare_room(greatest_length(processor, size, bound, kind)) *
           record_bytes(OUTPUT_TYPES[kind].record);
}

static tpcgpu_status find_bound(const Processor *processor, const tpcgpu_call_size *size,
                                tpcgpu_memory_bound *bound)
{
    const ProcessorType *type = processor->type;
    const tpcgpu_bound_request request = {.settings =
                                              (const char *)processor + type->settings_offset,
                                          .plane = &processor->detector->plane,
                                          .places = &processor->detector->places,
                                          .layers = processor->detector->layers,
                                          .size = *size};
    *bound = (tpcgpu_memory_bound){0};
    TRY(processor->plugin->bound(processor->context->device, &request, bound));

    /* While the staging buffer grows, its old memory is there too. */
    bound->scratch_bytes[TPCGPU_MEMORY_PINNED] += 2 * type->staging_bytes;
    if (type->outputs & HAS(OUT_ARCHIVE)) bound->compressed_bytes += type->staging_bytes;
    for (int memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        bound->total_bytes += bound->scratch_bytes[memory] =
            with_spare_room(bound->scratch_bytes[memory]);
    for (OutputKind kind = 0; kind < OUTPUT_KINDS; kind++)
        if (type->outputs & HAS(kind))
            bound->output_bytes += output_bytes(processor, size, bound, kind);
    bound->total_bytes += bound->output_bytes;
    return TPCGPU_OK;
}

static tpcgpu_status check_size(const tpcgpu_call_size *size)
{
    /* clang-format off */
#define LENGTH(member) {#member, size->member}
    /* clang-format on */
    const struct {
        const char *name;
        uint64_t length;
    } members[] = {LENGTH(digits),   LENGTH(labels), LENGTH(pages),
                   LENGTH(clusters), LENGTH(tracks), LENGTH(track_hits),
                   LENGTH(its_hits), LENGTH(roads),  LENGTH(compressed_bytes)};
#undef LENGTH
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        if (members[i].length > MAX_LENGTH)
            return FAIL(TPCGPU_ERROR_ARGUMENT, "size->%s is %" PRIu64 ", but may be at most 2^40",
                        members[i].name, members[i].length);
    TRY(check_memory_kind(size->input_memory));
    return check_memory_kind(size->output_memory);
}

tpcgpu_status budget_bound(const void *object, const ProcessorType *type,
                           const tpcgpu_call_size *size, tpcgpu_memory_bound *bound)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(object, &type->handle, "the processor"));
    tpcgpu_call_size our_size;
    TRY(struct_import(&our_size, sizeof our_size, size,
                      SIZE_THROUGH(tpcgpu_call_size, output_memory), "size"));
    TRY(check_size(&our_size));
    tpcgpu_memory_bound ours;
    TRY(find_bound(object, &our_size, &ours));
    return struct_export(bound, SIZE_THROUGH(tpcgpu_memory_bound, compressed_bytes), &ours,
                         sizeof ours, "bound");
}

static void measure_input(tpcgpu_call_size *size, const tpcgpu_buffer *buffer, uint32_t layers)
{
    const uint64_t length = buffer->array.length;
    switch (buffer->record) {
    case TPCGPU_RECORD_DIGIT: size->digits = length; break;
    case TPCGPU_RECORD_U64: /* the labels come before their offsets */
        if (!size->labels) size->labels = larger(length, 1);
        break;
    case TPCGPU_RECORD_PAGE: size->pages += length; break;
    case TPCGPU_RECORD_CLUSTER: size->clusters = length; break;
    case TPCGPU_RECORD_TRACK: size->tracks = larger(length, 1); break;
    case TPCGPU_RECORD_TRACK_HIT: size->track_hits = length; break;
    case TPCGPU_RECORD_ITS_HIT: size->its_hits = length; break;
    case TPCGPU_RECORD_I32: size->roads = length / layers; break;
    case TPCGPU_RECORD_BYTE: size->compressed_bytes = length; break;
    default: break;
    }
}

void budget_measure(Processor *processor)
{
    tpcgpu_call_size *size = &processor->size;
    *size = (tpcgpu_call_size){.input_memory = TPCGPU_MEMORY_DEVICE,
                               .output_memory = TPCGPU_MEMORY_DEVICE};
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        const CallBuffer *entry = &processor->buffers[i];
        tpcgpu_memory *lowest = entry->is_output ? &size->output_memory : &size->input_memory;
        if (entry->buffer->array.memory < *lowest) *lowest = entry->buffer->array.memory;
        if (!entry->is_output) measure_input(size, entry->buffer, processor->detector->layers);
    }
}

static uint64_t further_bytes(const Processor *processor, const tpcgpu_memory_bound *bound)
{
    uint64_t bytes = shortfall(bound->total_bytes - bound->output_bytes,
                               total_bytes(processor->account.scratch_bytes) +
                                   processor->staging->array.capacity);
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        const CallBuffer *entry = &processor->buffers[i];
        const tpcgpu_array *array = &entry->buffer->array;
        if (entry->is_output && array->can_grow)
            bytes += shortfall(output_bytes(processor, &processor->size, bound, entry->output),
                               array->capacity * array->record_bytes);
    }
    return bytes;
}

tpcgpu_status budget_admit(Processor *processor)
{
    tpcgpu_context *context = processor->context;
    Account *account = &processor->account;
    if (!context->options.memory_limit_bytes) return TPCGPU_OK;
    context_set_aside(context, account, 0);
    TRY(find_bound(processor, &processor->size, &account->bound));
    const uint64_t needed = further_bytes(processor, &account->bound);
    if (needed <= context_free_bytes(context)) {
        context_set_aside(context, account, needed);
        return TPCGPU_OK;
    }
    /* It may help to give back what larger calls have left behind. */
    account->met_limit =
        total_bytes(account->scratch_bytes) > total_bytes(account->bound.scratch_bytes);
    return FAIL(TPCGPU_ERROR_MEMORY,
                "an input of this size may need %" PRIu64
                " more bytes, but the memory limit of %" PRIu64 " leaves %" PRIu64,
                needed, context->options.memory_limit_bytes, context_free_bytes(context));
}

static void warn_beyond(const Processor *processor, const char *what, uint64_t taken,
                        uint64_t bound)
{
    if (taken > bound)
        context_log(processor->context, TPCGPU_LOG_WARNING,
                    "a call of a %s went beyond its bound: %s has %" PRIu64 ", not %" PRIu64,
                    processor->type->handle.name, what, taken, bound);
}

void budget_settle(Processor *processor)
{
    static const char *const SCRATCH[] = {"host scratch", "pinned scratch", "device scratch"};
    Account *account = &processor->account;
    context_set_aside(processor->context, account, 0);
    if (!account->bound.total_bytes) return;
    for (int memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        warn_beyond(processor, SCRATCH[memory],
                    shortfall(account->scratch_bytes[memory], account->inherited_bytes[memory]),
                    account->bound.scratch_bytes[memory]);
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        const CallBuffer *entry = &processor->buffers[i];
        if (entry->is_output)
            warn_beyond(
                processor, entry->argument, entry->buffer->array.length,
                greatest_length(processor, &processor->size, &account->bound, entry->output));
    }
}
