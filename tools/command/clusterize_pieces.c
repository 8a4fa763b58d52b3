/* Sectors are independent, so a file of digits that is ordered by sector goes through in pieces of
 * whole sectors. Any other goes through as one piece. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "clusterize.h"
#include "commands.h"
#include "digit_order.h"
#include "inputs.h"
#include "label_files.h"

enum { DEFAULT_PIECE_MB = 512 };

/* Digits [first, end) of the file, which should be those of sectors [first_sector, end_sector). */
typedef struct Piece {
    uint64_t first, end;
    unsigned first_sector, end_sector;
} Piece;

typedef struct Frame {
    Job *job;
    const PieceSink *sink;
    bool has_labels;
    NpyReader reader;
    LabelReader labels;
    Arrays piece;
    uint64_t memory_limit; /* 0 for none */
    bool out_of_order;
} Frame;

/* At least one sector, and as many more as fit. */
static Piece next_piece(const NpyReader *reader, Piece before, uint64_t most_digits)
{
    Piece piece = {before.end, before.end, before.end_sector, before.end_sector};
    if (reader->header.length - piece.first <= most_digits)
        return (Piece){piece.first, reader->header.length, piece.first_sector, TPCGPU_MAX_SECTORS};
    while (piece.end_sector < TPCGPU_MAX_SECTORS) {
        const uint64_t end = find_sector(reader, piece.end, piece.end_sector + 1);
        if (piece.end > piece.first && end - piece.first > most_digits) break;
        piece.end = end;
        piece.end_sector++;
    }
    return piece;
}

static bool holds_only_its_sectors(Piece piece, const tpcgpu_digit *digits)
{
    if (piece.end_sector - piece.first_sector == TPCGPU_MAX_SECTORS) return true;
    bool strays = false;
    for (uint64_t i = 0; i < piece.end - piece.first; i++)
        strays |= digits[i].sector < piece.first_sector || digits[i].sector >= piece.end_sector;
    return !strays;
}

static bool read_piece(Frame *frame, Piece piece)
{
    tpcgpu_buffer *const *in = frame->piece.in;
    if (!read_into_buffer(&frame->reader, piece.first, piece.end - piece.first, in[IN_DIGITS]))
        return false;
    frame->out_of_order = !holds_only_its_sectors(piece, buffer_info(in[IN_DIGITS]).data);
    return !frame->out_of_order &&
           (!frame->has_labels || read_labels(&frame->labels, piece.first, piece.end, in[IN_LABELS],
                                              in[IN_LABEL_OFFSETS]));
}

static bool add_counts(const tpcgpu_buffer *counts, uint32_t *sums)
{
    const uint64_t rows = buffer_info(counts).length;
    uint32_t *added = must_allocate(rows, sizeof *added);
    const bool ok = succeeded(tpcgpu_buffer_read(counts, 0, rows, added));
    for (uint64_t row = 0; row < rows; row++) sums[row] += added[row];
    free(added);
    return ok;
}

/* Bad offsets are left for read_labels to name. */
static uint64_t count_labels(const LabelReader *reader, Piece piece)
{
    uint64_t first, end;
    const bool are_sound = npy_read(&reader->offsets, piece.first, 1, &first) &&
                           npy_read(&reader->offsets, piece.end, 1, &end) && first < end &&
                           end <= reader->labels.header.length;
    return are_sound ? end - first : 1;
}

static tpcgpu_call_size largest_piece(const Frame *frame, uint64_t most_digits)
{
    tpcgpu_call_size size = {.struct_size = sizeof size,
                             .input_memory = TPCGPU_MEMORY_HOST,
                             .output_memory = frame->sink->memory};
    for (Piece piece = {0}; piece.end < frame->reader.header.length;) {
        piece = next_piece(&frame->reader, piece, most_digits);
        const uint64_t labels = frame->has_labels ? count_labels(&frame->labels, piece) : 0;
        if (size.digits < piece.end - piece.first) size.digits = piece.end - piece.first;
        if (size.labels < labels) size.labels = labels;
    }
    return size;
}

/* Refuses before the first piece what the library would at the largest. The inputs get their full
 * size now, since growing would take more. */
static bool reserve_memory(const Frame *frame, uint64_t most_digits)
{
    const tpcgpu_call_size size = largest_piece(frame, most_digits);
    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    if (!size.digits) return true;
    if (!succeeded(CLUSTERIZE.bound(frame->job, &size, &bound))) return false;
    const uint64_t offsets = frame->has_labels ? size.digits + 1 : 0;
    const uint64_t needed = bound.total_bytes + size.digits * sizeof(tpcgpu_digit) +
                            (size.labels + offsets) * sizeof(uint64_t);
    if (needed > frame->memory_limit)
        return FAILURE("%" PRIu64 " digits at a time may need %" PRIu64
                       "M, more than the memory limit of %" PRIu64 " bytes",
                       size.digits, (needed >> 20) + 1, frame->memory_limit);
    tpcgpu_buffer *const *in = frame->piece.in;
    return succeeded(tpcgpu_buffer_resize(in[IN_DIGITS], size.digits)) &&
           (!frame->has_labels || (succeeded(tpcgpu_buffer_resize(in[IN_LABELS], size.labels)) &&
                                   succeeded(tpcgpu_buffer_resize(in[IN_LABEL_OFFSETS], offsets))));
}

static bool run_frame(Frame *frame, uint64_t most_digits)
{
    Job *job = frame->job;
    const PieceSink *sink = frame->sink;
    const uint64_t digits = frame->reader.header.length;
    const size_t rows = (size_t)job->geometry.sectors * job->geometry.rows;
    uint32_t *counts = must_allocate(rows, sizeof *counts);
    bool ok = sink->begin(job, sink->user) &&
              (!frame->memory_limit || reserve_memory(frame, most_digits));
    for (Piece piece = {0}; ok && piece.end < digits;) {
        piece = next_piece(&frame->reader, piece, most_digits);
        report_stage("clusterizing", sink->share * (double)piece.first / (double)digits,
                     sink->share * (double)piece.end / (double)digits);
        ok = read_piece(frame, piece) && clusterize_digits(job, &frame->piece, piece.first) &&
             add_counts(frame->piece.out[OUT_COUNTS], counts) &&
             sink->add(job, &frame->piece, sink->user);
    }
    ok = ok && sink->finish(job, counts, rows, sink->user);
    free(counts);
    return ok;
}

/* With its share of the labels. */
static double bytes_per_digit(const Frame *frame)
{
    const uint64_t words = frame->labels.labels.header.length + frame->labels.offsets.header.length;
    return sizeof(tpcgpu_digit) +
           (double)(words * sizeof(uint64_t)) / (double)(frame->reader.header.length + 1);
}

static bool open_frame(Frame *frame, const Step *finder)
{
    const Job *job = frame->job;
    return job_create_buffers(job, finder->inputs, MAX_INPUTS, TPCGPU_MEMORY_HOST,
                              frame->piece.in) &&
           job_create_buffers(job, finder->outputs, MAX_OUTPUTS, frame->sink->memory,
                              frame->piece.out) &&
           open_input(job, &DIGITS_FILE, &frame->reader) &&
           (!frame->has_labels ||
            open_digit_labels(job, frame->reader.header.length, &frame->labels));
}

bool clusterize_pieces(Job *job, const Step *finder, const PieceSink *sink)
{
    /* Single sectors need the least memory, so a limit refuses only what nothing could fit. */
    const bool is_limited = job->options->given[OPTION_MEMORY_LIMIT];
    double piece_mb = is_limited ? 0 : DEFAULT_PIECE_MB;
    Frame frame = {.job = job, .sink = sink, .has_labels = finder->inputs[IN_LABELS]};
    bool ok = option_size(job->options, OPTION_MEMORY_LIMIT, &frame.memory_limit) &&
              option_real(job->options, OPTION_PIECE_MB, 0, 1e9, &piece_mb) &&
              open_frame(&frame, finder);
    frame.out_of_order = ok && !seems_ordered_by_sector(&frame.reader);
    if (ok && !frame.out_of_order)
        ok = run_frame(&frame, (uint64_t)(piece_mb * 1e6 / bytes_per_digit(&frame)));
    const bool is_whole = frame.out_of_order;
    if (is_whole) ok = run_frame(&frame, UINT64_MAX);
    if (!ok && is_limited && strstr(failure_message(), "memory limit"))
        failure_record("%s; %s", failure_message(),
                       is_whole ? "the digits go in pieces only if they are ordered by sector"
                                : "a piece of the digits is at least one sector");
    summary_count(job->summary, "digits", frame.reader.header.length);
    if (frame.has_labels)
        summary_count(job->summary, "digit_labels", frame.labels.labels.header.length);
    arrays_destroy(&frame.piece);
    close_labels(&frame.labels);
    npy_close(&frame.reader);
    return ok;
}
