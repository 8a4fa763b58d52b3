/* Sectors are independent, so a file that is ordered by sector goes through in pieces of whole
 * sectors. Any other goes through as one piece. */
#include <stdlib.h>

#include "commands.h"
#include "data_set.h"

enum { DIGITS = 0, CLUSTERS = 0, COUNTS = 1, DEFAULT_PIECE_MB = 512 };

static const DataFile DIGITS_FILE = {"digits.npy", TPCGPU_RECORD_DIGIT, SHAPE_LIST, false};

/* Digits [first, end) of the file, which should be those of sectors [first_sector, end_sector). */
typedef struct Piece {
    uint64_t first, end;
    unsigned first_sector, end_sector;
} Piece;

typedef struct Frame {
    Job *job;
    NpyReader reader;
    NpyWriter files[MAX_OUTPUTS];
    uint32_t *counts;
    bool out_of_order;
} Frame;

DEFINE_PROCESSOR(clusterizer)

static bool run_from(Job *job, const Arrays *arrays, uint64_t first_index)
{
    const tpcgpu_digits input = {
        .struct_size = sizeof input, .digits = arrays->in[DIGITS], .first_index = first_index};
    const tpcgpu_clusters output = {.struct_size = sizeof output,
                                    .clusters = arrays->out[CLUSTERS],
                                    .counts = arrays->out[COUNTS]};
    return succeeded(tpcgpu_clusterizer_run(job->processor, &input, &output));
}

static bool run(Job *job, const Arrays *arrays) { return run_from(job, arrays, 0); }

static void add_counts(Job *job, uint64_t digits, uint64_t clusters)
{
    summary_count(job->summary, "digits", digits);
    summary_count(job->summary, "clusters", clusters);
}

static bool summarize(Job *job, const Arrays *arrays)
{
    add_counts(job, buffer_info(arrays->in[DIGITS]).length,
               buffer_info(arrays->out[CLUSTERS]).length);
    return true;
}

/* By bisection, from digit `low` on. An unreadable digit is left for the reading of its piece. */
static uint64_t find_sector(const NpyReader *reader, uint64_t low, unsigned sector)
{
    for (uint64_t high = reader->header.length; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        tpcgpu_digit digit;
        if (npy_read(reader, middle, 1, &digit) && digit.sector >= sector) high = middle;
        else low = middle + 1;
    }
    return low;
}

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

static bool run_piece(Frame *frame, Piece piece)
{
    const Arrays *arrays = &frame->job->arrays;
    if (!read_into_buffer(&frame->reader, piece.first, piece.end - piece.first, arrays->in[DIGITS]))
        return false;
    frame->out_of_order = !holds_only_its_sectors(piece, buffer_info(arrays->in[DIGITS]).data);
    if (frame->out_of_order || !run_from(frame->job, arrays, piece.first)) return false;
    const tpcgpu_buffer_info counts = buffer_info(arrays->out[COUNTS]);
    for (uint64_t row = 0; row < counts.length; row++)
        frame->counts[row] += ((const uint32_t *)counts.data)[row];
    return append_buffer(frame->job, &frame->files[CLUSTERS], arrays->out[CLUSTERS]);
}

static bool run_frame(Frame *frame, uint64_t most_digits)
{
    const uint64_t digits = frame->reader.header.length;
    const size_t rows = (size_t)frame->job->geometry.sectors * frame->job->geometry.rows;
    frame->counts = must_allocate(rows, sizeof *frame->counts);
    bool ok = create_output_files(frame->job, frame->files);
    for (Piece piece = {0}; ok && piece.end < digits;) {
        piece = next_piece(&frame->reader, piece, most_digits);
        report_progress("clusterizing", (double)piece.first / (double)digits);
        ok = run_piece(frame, piece);
    }
    ok = ok && append_records(frame->job, &frame->files[COUNTS], frame->counts, rows) &&
         finish_file(&frame->files[CLUSTERS]) && finish_file(&frame->files[COUNTS]);
    free(frame->counts);
    return ok;
}

static bool run_in_pieces(Job *job)
{
    double piece_mb = DEFAULT_PIECE_MB;
    Frame frame = {.job = job};
    bool ok = option_real(job->options, OPTION_PIECE_MB, 0, 1e9, &piece_mb) &&
              open_input(job, &DIGITS_FILE, &frame.reader) &&
              succeeded(tpcgpu_buffer_create(job->context, TPCGPU_RECORD_DIGIT, TPCGPU_MEMORY_HOST,
                                             &job->arrays.in[DIGITS])) &&
              run_frame(&frame, (uint64_t)(piece_mb * 1e6) / sizeof(tpcgpu_digit));
    if (frame.out_of_order) ok = run_frame(&frame, UINT64_MAX);
    add_counts(job, frame.reader.header.length, frame.files[CLUSTERS].length);
    npy_close(&frame.reader);
    return ok;
}

const Step CLUSTERIZE = {PROCESSOR(clusterizer, TPCGPU_FOR_CLUSTERIZER),
                         .inputs = {&DIGITS_FILE},
                         .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                         .unread = DIGIT_LABEL_FILES,
                         .dependents = CLUSTER_DEPENDENTS,
                         .run = run,
                         .summarize = summarize,
                         .run_in_pieces = run_in_pieces};
