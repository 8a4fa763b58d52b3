#include "fuzz/pages/input.h"

#include "fuzz/source.h"
#include "raw/regions.h"

enum { MOST_PAGES = 12, DENSE_PAYLOAD = PAGE_BYTES - HEADER_BYTES - 16 };

static Draft draft_of(const PageRecipe *recipe, const Draft *before)
{
    Draft draft = {.version = recipe->version + 1u,
                   .cru = recipe->cru < 128 ? recipe->cru : recipe->cru + 110u,
                   .endpoint = recipe->endpoint,
                   .orbit = recipe->orbit < 128 ? recipe->orbit : recipe->orbit + 336u,
                   .counter = 65534,
                   .span = recipe->span,
                   .time_offset = recipe->time_offset,
                   .samples = recipe->samples,
                   .first = recipe->first + (recipe->version == 3 ? HEADER_BYTES : 0),
                   .records = recipe->records,
                   .flags = recipe->flags};
    if (recipe->follows) {
        draft.cru = before->cru;
        draft.endpoint = before->endpoint;
        draft.orbit = before->orbit;
        draft.counter = before->counter + 1;
    }
    return draft;
}

/* Puts sound records between the remainder and the payload's own, so that the page is full. */
static void fill(Draft *draft, uint8_t *payload, uint32_t bytes)
{
    const uint32_t stated = draft->first - HEADER_BYTES,
                   remainder = stated < bytes ? stated : bytes;
    const uint32_t gap = DENSE_PAYLOAD - bytes;
    const uint32_t last_card = region_cards(draft->cru % TPCGPU_REGIONS) - 1;
    memmove(payload + remainder + gap, payload + remainder, bytes - remainder);
    fill_with_records(draft, draft->endpoint * last_card, payload + remainder, gap);
}

typedef struct Finish {
    PageRecipe recipe;
    Edit edits[3];
} Finish;

/* Samples can be counted only when the next page is there. */
static void finish_page(const Readout *readout, Frame *frame, uint32_t page, const Finish *finish)
{
    if (finish->recipe.counts_samples)
        set_field(frame, page, ZS_SAMPLES,
                  oracle_count_samples(readout, frame, page) + finish->recipe.samples);
    const uint32_t used = get_field(frame, page, RDH_USED);
    for (const Edit *edit = finish->edits; edit < finish->edits + finish->recipe.edits; edit++)
        page_bytes(frame, page)[edit->from_end ? used - 1 - edit->offset % 64 : edit->offset] ^=
            edit->bits;
}

Frame frame_of_input(const Readout *readout, const uint8_t *input, size_t size)
{
    static const uint32_t FIRST_ORBITS[] = {0, 1, 1000, UINT32_MAX - 1};
    Source source = {input, size};
    FrameRecipe recipe;
    draw(&source, &recipe, sizeof recipe);
    Frame frame = {.first_orbit = FIRST_ORBITS[recipe.first_orbit],
                   .bins = (uint32_t)recipe.bins * recipe.bins,
                   .buffer_pages = recipe.buffer_pages,
                   .memory = recipe.memory};
    Finish finishes[MOST_PAGES];
    Draft draft = {0};
    while (source.left && frame.count < MOST_PAGES) {
        Finish *finish = &finishes[frame.count];
        uint8_t payload[DENSE_PAYLOAD];
        draw(&source, &finish->recipe, sizeof finish->recipe);
        draw(&source, finish->edits, finish->recipe.edits * sizeof(Edit));
        uint32_t bytes = finish->recipe.payload_bytes;
        draw(&source, payload, bytes);
        draft = draft_of(&finish->recipe, &draft);
        if (draft.version == 4 && finish->recipe.is_filled) {
            fill(&draft, payload, bytes);
            bytes = DENSE_PAYLOAD;
        }
        push_draft(&frame, draft, payload, bytes);
    }
    for (uint32_t page = 0; page < frame.count; page++)
        finish_page(readout, &frame, page, &finishes[page]);
    return frame;
}
