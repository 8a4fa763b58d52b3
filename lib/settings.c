/* The one description of every setting. */
#include "settings.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <tpcgpu/settings.h>

#include "handle.h"

typedef struct Setting {
    const char *name;
    int32_t type;
    double default_value, minimum, maximum;
    const char *help;
    /* Per kind of processor: where its member ends in that kind's settings, or 0 if it has none. */
    size_t end[TPCGPU_PROCESSOR_KINDS];
} Setting;

#define CLUSTERIZER(name) \
    [TPCGPU_PROCESSOR_CLUSTERIZER] = SIZE_THROUGH(tpcgpu_clusterizer_settings, name)
#define O2_COMPRESSOR(name) \
    [TPCGPU_PROCESSOR_O2_COMPRESSOR] = SIZE_THROUGH(tpcgpu_o2_compressor_settings, name)
#define O2_DECOMPRESSOR(name) \
    [TPCGPU_PROCESSOR_O2_DECOMPRESSOR] = SIZE_THROUGH(tpcgpu_o2_decompressor_settings, name)
#define ITS_FITTER(name) \
    [TPCGPU_PROCESSOR_ITS_FITTER] = SIZE_THROUGH(tpcgpu_its_fitter_settings, name)
#define DECODER(name) [TPCGPU_PROCESSOR_DECODER] = SIZE_THROUGH(tpcgpu_decoder_settings, name)
#define COMPRESSOR(name) \
    [TPCGPU_PROCESSOR_COMPRESSOR] = SIZE_THROUGH(tpcgpu_compressor_settings, name)
#define DECOMPRESSOR(name) \
    [TPCGPU_PROCESSOR_DECOMPRESSOR] = SIZE_THROUGH(tpcgpu_decompressor_settings, name)
#define TPC_FITTERS(name)                                                           \
    [TPCGPU_PROCESSOR_TPC_FITTER] = SIZE_THROUGH(tpcgpu_tpc_fitter_settings, name), \
    [TPCGPU_PROCESSOR_TRACKER] = SIZE_THROUGH(tpcgpu_tracker_settings, fit.name)
#define FITTERS(name) ITS_FITTER(name), TPC_FITTERS(name)
#define COMPRESSORS(name) COMPRESSOR(name), O2_COMPRESSOR(name)
#define PAGE_READERS(name) DECODER(name), CLUSTERIZER(name)
#define FRAME_USERS(name) \
    PAGE_READERS(name), COMPRESSORS(name), O2_DECOMPRESSOR(name), TPC_FITTERS(name)
#define FIELD_USERS(name) COMPRESSORS(name), O2_DECOMPRESSOR(name), FITTERS(name)

/* clang-format off */
#define INTEGER(users, name, value, low, high, help) \
    {#name, TPCGPU_SETTING_INTEGER, value, low, high, help, {users(name)}}
#define BOOLEAN(users, name, value, help) \
    {#name, TPCGPU_SETTING_BOOLEAN, value, 0, 1, help, {users(name)}}
#define REAL(users, name, value, low, high, help) \
    {#name, TPCGPU_SETTING_REAL, value, low, high, help, {users(name)}}
/* clang-format on */

static const Setting SETTINGS[] = {
    INTEGER(FRAME_USERS, last_time_bin, -1, -1, TPCGPU_MAX_TIME_BINS - 1,
            "last time bin of the frame; 0 means triggered read-out, and -1 leaves it unset"),
    REAL(FIELD_USERS, bz_kilogauss, -5.00668, -1000, 1000, "magnetic field along z, in kG"),

    INTEGER(PAGE_READERS, first_orbit, 0, 0, UINT32_MAX,
            "the orbit at whose start the time bins of raw pages are 0"),
    BOOLEAN(PAGE_READERS, skip_bad_pages, 0, "leave out and count bad raw pages, and go on"),

    INTEGER(CLUSTERIZER, peak_cut, 3, 0, 255, "a peak's charge must exceed this, in ADC counts"),
    INTEGER(CLUSTERIZER, total_cut, 5, 0, 255, "a cluster's q_tot must exceed this"),
    INTEGER(CLUSTERIZER, single_time_cut, 0, 0, 255,
            "the peak of a cluster in one time bin must exceed this"),
    INTEGER(CLUSTERIZER, single_pad_cut, 0, 0, 255,
            "the peak of a cluster on one pad must exceed this"),
    INTEGER(CLUSTERIZER, inner_threshold, 0, 0, 255,
            "a cluster reaches past a neighbour of its peak only if that exceeds this"),
    INTEGER(CLUSTERIZER, min_split, 1, 0, 255, "shared cells that set a split flag"),
    INTEGER(CLUSTERIZER, dip_abs, 10, 0, 255,
            "a dip between two peaks must be deeper than this, in ADC counts"),
    INTEGER(CLUSTERIZER, dip_rel, 76, 0, 255,
            "a dip must also be deeper than this, in 1/255 of the lower peak"),
    REAL(CLUSTERIZER, time_shift, 0, -131072, 131072,
         "time bins taken off every cluster; those that would fall before 0 are cut"),
    INTEGER(CLUSTERIZER, noisy_per_1000, 500, 0, 65535,
            "a pad is noisy if it fires in this many of 1000 time bins; 0 is off"),
    INTEGER(CLUSTERIZER, noisy_run, 200, 0, 65535,
            "a pad is noisy if it fires in this many consecutive time bins; 0 is off"),
    INTEGER(CLUSTERIZER, noisy_saturation, 700, 0, 65535,
            "a pad that reaches this charge is not noisy; 0 is off"),
    BOOLEAN(CLUSTERIZER, noisy_first_only, 1, "look for noisy pads in the first fragment only"),
    BOOLEAN(CLUSTERIZER, noisy_all_pads, 0,
            "also test the 458 pads of an ALICE sector that O2 never tests for noise"),
    INTEGER(CLUSTERIZER, fragment_length, 4000, 24, TPCGPU_MAX_TIME_BINS,
            "time bins in O2's fragments, which set the windows of the noisy-pad test"),

    INTEGER(COMPRESSORS, charge_bits, 0, 0, 16,
            "significant bits kept of q_max and q_tot; 0 keeps all"),
    INTEGER(COMPRESSORS, width_bits, 0, 0, 8, "significant bits kept of both widths; 0 keeps all"),
    INTEGER(COMPRESSORS, reject, 0, 0, 2,
            "drop no clusters (0), those of unwanted tracks and legs (1), or also those of no "
            "track (2)"),
    REAL(COMPRESSORS, reject_q_pt, 20, 0, 1e6,
         "a track is unwanted above this |q/pT|, in c/GeV scaled to 5.00668 kG"),
    BOOLEAN(COMPRESSOR, find_tracks, 1,
            "find tracks among the clusters that are on none; 0 is the fast mode"),
    INTEGER(DECOMPRESSOR, first_sector, 0, 0, TPCGPU_MAX_SECTORS - 1, "the first sector to decode"),
    INTEGER(DECOMPRESSOR, last_sector, TPCGPU_MAX_SECTORS - 1, 0, TPCGPU_MAX_SECTORS - 1,
            "the last sector to decode, if the detector has that many"),
    BOOLEAN(DECOMPRESSOR, skip_bad_chunks, 0, "leave out and report damaged chunks, and go on"),
    INTEGER(DECOMPRESSOR, max_clusters, 1 << 30, 0, TPCGPU_MAX_SORTED_CLUSTERS,
            "refuse to decode more clusters than this; it bounds the memory that a file can claim"),

    BOOLEAN(O2_COMPRESSOR, find_tracks, 0, "find tracks if none are given"),
    BOOLEAN(O2_COMPRESSOR, differences, 1, "store positions and rows as differences"),
    BOOLEAN(O2_COMPRESSOR, track_model, 1, "store the clusters of tracks as residuals"),
    INTEGER(O2_COMPRESSOR, sort_order, 0, 0, 4,
            "of unattached clusters: time (0), pad (1), time then pad (2), pad then time (3), "
            "input (4)"),
    REAL(O2_DECOMPRESSOR, decoded_time_shift, 0, -TPCGPU_MAX_TIME_BINS, TPCGPU_MAX_TIME_BINS,
         "time bins added to every decoded cluster"),

    REAL(ITS_FITTER, max_hit_chi2, 60, 0, 1e30,
         "largest chi2 of one hit; down to half of it where pT is poorly measured"),
    REAL(ITS_FITTER, max_chi2_per_ndf, 30, 0, 1e30, "largest chi2 per degree of freedom"),
    REAL(ITS_FITTER, max_q_pt, 50, 0, 1000, "largest fitted |q/pT|, in c/GeV"),
    REAL(ITS_FITTER, max_sin_phi, 0.85, 0, 0.999, "largest |sin(phi)| at a hit"),
    REAL(FITTERS, mass_gev, 0.1395704, 0.0001, 100, "the particles' mass; a pion's by default"),

    REAL(TPC_FITTERS, time_delay, 0.977, -1000, 1000,
         "time bins by which the electronics delay a cluster"),
    REAL(TPC_FITTERS, gas_x0_cm, 28811.7, 1, 1e30, "the gas's radiation length, in cm"),
    REAL(TPC_FITTERS, gas_density, 1.025e-3, 0, 1, "the gas's density, in g/cm^3"),
    REAL(TPC_FITTERS, gas_diffusion, 0.021, 0, 10,
         "the width in cm that 1 cm of drift gives a cluster"),
    REAL(TPC_FITTERS, error_floor_y, 0.05, 0.001, 10, "a cluster's least error in y, in cm"),
    REAL(TPC_FITTERS, error_floor_z, 0.045, 0.001, 10, "a cluster's least error in z, in cm"),
    REAL(TPC_FITTERS, error_diffusion_y, 0.028, 0, 10,
         "further error in y, in cm, times the root of the drift in cm over q_max"),
    REAL(TPC_FITTERS, error_diffusion_z, 0.032, 0, 10, "the same in z"),
    REAL(TPC_FITTERS, error_angle, 0.12, 0.001, 10,
         "error in x, which inclined tracks feel, in cm, times the root of the pad length in cm"),
    REAL(TPC_FITTERS, error_split, 0.22, 0, 10,
         "further error of a split cluster, along the split, in cm"),
    REAL(TPC_FITTERS, error_edge, 0.4, 0, 10, "further error in y of a cluster at an edge, in cm"),
    REAL(TPC_FITTERS, error_single, 0.08, 0, 10,
         "further error of a cluster on one pad or in one time bin, in cm"),
    REAL(TPC_FITTERS, error_overlap, 0.8, 0, 10,
         "further error of a cluster that is too wide, as a share of its excess width"),
    REAL(TPC_FITTERS, outlier_chi2, 12, 1, 1e30,
         "a cluster is rejected above this chi2 in y and z, against all others of its track"),
};

enum { SETTING_COUNT = sizeof SETTINGS / sizeof *SETTINGS, MEMBER_BYTES = 4 };

_Static_assert(TPCGPU_FOR_CLUSTERIZER == 1 << TPCGPU_PROCESSOR_CLUSTERIZER &&
                   TPCGPU_FOR_O2_COMPRESSOR == 1 << TPCGPU_PROCESSOR_O2_COMPRESSOR &&
                   TPCGPU_FOR_O2_DECOMPRESSOR == 1 << TPCGPU_PROCESSOR_O2_DECOMPRESSOR &&
                   TPCGPU_FOR_ITS_FITTER == 1 << TPCGPU_PROCESSOR_ITS_FITTER &&
                   TPCGPU_FOR_DECODER == 1 << TPCGPU_PROCESSOR_DECODER &&
                   TPCGPU_FOR_COMPRESSOR == 1 << TPCGPU_PROCESSOR_COMPRESSOR &&
                   TPCGPU_FOR_DECOMPRESSOR == 1 << TPCGPU_PROCESSOR_DECOMPRESSOR &&
                   TPCGPU_FOR_TPC_FITTER == 1 << TPCGPU_PROCESSOR_TPC_FITTER &&
                   TPCGPU_FOR_TRACKER == 1 << TPCGPU_PROCESSOR_TRACKER,
               "a kind's number is its public bit");

static tpcgpu_status find(const char *name, const Setting **setting)
{
    REQUIRE_POINTER(name);
    for (*setting = SETTINGS; *setting < SETTINGS + SETTING_COUNT; ++*setting)
        if (!strcmp((*setting)->name, name)) return TPCGPU_OK;
    return FAIL(TPCGPU_ERROR_SETTING, "unknown setting '%s'", name);
}

static tpcgpu_status find_for(tpcgpu_processor_kind kind, const char *name, const Setting **setting)
{
    TRY(find(name, setting));
    for (; *setting < SETTINGS + SETTING_COUNT; ++*setting)
        if ((*setting)->end[kind] && !strcmp((*setting)->name, name)) return TPCGPU_OK;
    return FAIL(TPCGPU_ERROR_SETTING, "setting '%s' belongs to another processor", name);
}

static void store(const Setting *setting, tpcgpu_processor_kind kind, void *settings, double value)
{
    void *member = (char *)settings + setting->end[kind] - MEMBER_BYTES;
    if (setting->type == TPCGPU_SETTING_REAL) *(float *)member = (float)value;
    else *(uint32_t *)member = (uint32_t)(int64_t)value;
}

void settings_reset(tpcgpu_processor_kind kind, void *settings)
{
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (setting->end[kind]) store(setting, kind, settings, setting->default_value);
}

static bool accepts(const Setting *setting, double value)
{
    /* In single precision, so that a limit which was read back can be set again. */
    if (setting->type == TPCGPU_SETTING_REAL)
        return (float)value >= (float)setting->minimum && (float)value <= (float)setting->maximum;
    return value >= setting->minimum && value <= setting->maximum && value == floor(value);
}

tpcgpu_status settings_set(tpcgpu_processor_kind kind, void *settings, const char *name,
                           double value)
{
    const Setting *setting;
    TRY(find_for(kind, name, &setting));
    if (!accepts(setting, value))
        return FAIL(TPCGPU_ERROR_SETTING, "setting %s is %.10g, but must be %s from %.10g to %.10g",
                    name, value,
                    setting->type == TPCGPU_SETTING_REAL ? "a number" : "a whole number",
                    setting->minimum, setting->maximum);
    store(setting, kind, settings, value);
    return TPCGPU_OK;
}

tpcgpu_status settings_get(tpcgpu_processor_kind kind, const void *settings, const char *name,
                           double *value)
{
    const Setting *setting;
    TRY(find_for(kind, name, &setting));
    REQUIRE_POINTER(value);
    const void *member = (const char *)settings + setting->end[kind] - MEMBER_BYTES;
    if (setting->type == TPCGPU_SETTING_REAL) *value = *(const float *)member;
    else if (setting->minimum < 0) *value = *(const int32_t *)member;
    else *value = *(const uint32_t *)member;
    return TPCGPU_OK;
}

static uint32_t processors_of(const Setting *setting)
{
    uint32_t processors = 0;
    for (int kind = 0; kind < TPCGPU_PROCESSOR_KINDS; kind++)
        if (setting->end[kind]) processors |= 1u << kind;
    return processors;
}

static tpcgpu_status describe(const Setting *setting, uint32_t processors,
                              tpcgpu_setting_info *info)
{
    const tpcgpu_setting_info ours = {.name = setting->name,
                                      .help = setting->help,
                                      .type = setting->type,
                                      .processors = processors,
                                      .default_value = setting->default_value,
                                      .minimum = setting->minimum,
                                      .maximum = setting->maximum};
    return struct_export(info, SIZE_THROUGH(tpcgpu_setting_info, maximum), &ours, sizeof ours,
                         "info");
}

uint32_t tpcgpu_setting_count(void) { return SETTING_COUNT; }

tpcgpu_status tpcgpu_setting_describe(uint32_t index, tpcgpu_setting_info *info)
{
    if (index >= SETTING_COUNT)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "there is no setting %u among %d", index, SETTING_COUNT);
    return describe(&SETTINGS[index], processors_of(&SETTINGS[index]), info);
}

tpcgpu_status tpcgpu_setting_find(const char *name, tpcgpu_setting_info *info)
{
    const Setting *setting;
    TRY(find(name, &setting));
    uint32_t processors = 0;
    for (const Setting *other = setting; other < SETTINGS + SETTING_COUNT; other++)
        if (!strcmp(other->name, name)) processors |= processors_of(other);
    return describe(setting, processors, info);
}
