#include "common/archive/fit.h"

#include "common/archive/model.h"

/* Takes no fewer than `shortest` clusters of a stream. Many short pieces suit a GPU. */
static Sample sample_of(uint32_t clusters, uint32_t wanted, uint32_t shortest)
{
    const uint32_t share = max_u32((uint32_t)divide_up(clusters, wanted), 1);
    const uint32_t length = max_u32(STREAM_CLUSTERS / share, shortest);
    return (Sample){(uint32_t)divide_up((uint64_t)share * length, STREAM_CLUSTERS),
                    length < STREAM_CLUSTERS ? length : LONGEST_STREAM};
}

Sample sample_for_weights(uint32_t clusters, bool has_chains)
{
    return has_chains ? sample_of(clusters, WEIGHT_SAMPLE_CLUSTERS, 128)
                      : sample_of(clusters, WEIGHT_SAMPLE_CLUSTERS / 2, 32);
}

/* So few that the mean root stays below 10, and its code below 14 bits. A piece of a stream would
 * have too many beginnings of chains. */
Sample sample_for_tables(uint32_t clusters, bool has_chains)
{
    return has_chains ? sample_of(clusters, 1 << 22, STREAM_CLUSTERS)
                      : sample_of(clusters, 1 << 20, 32);
}

Model model_begin(const tpcgpu_compressor_job *job, uint32_t latest_time, bool has_chains)
{
    Model model = model_of_detector(job->plane, job->places, job->settings.charge_bits);
    model.has_chains = has_chains;
    model.time_bits = (int32_t)highest_set_bit(latest_time | 32) + 1;
    model.noise = (ChainNoise)CHAIN_NOISE_DEFAULT;
    return model;
}

/* Factors the products as L D L^T. Row i of L then holds the regression of feature i on all that
 * come before it. The ridge settles features that are constant, or sums of others. */
static void factor(const FeatureProducts *products, double lower[FEATURES][FEATURES])
{
    double diagonal[FEATURES];
    for (int i = 0; i < FEATURES; i++)
        for (int j = 0; j <= i; j++) {
            double rest = (double)products->sums[i][j];
            if (j == i) rest = rest * (1 + 1e-4) + 256 * 16;
            for (int k = 0; k < j; k++) rest -= lower[i][k] * lower[j][k] * diagonal[k];
            if (j == i) diagonal[i] = rest;
            else lower[i][j] = rest / diagonal[j];
        }
}

void model_fit_weights(Model *model, const FeatureProducts *products)
{
    double lower[FEATURES][FEATURES], weights[FEATURES];
    factor(products, lower);
    for (int predictor = 0; predictor < PREDICTORS; predictor++) {
        const int target = (int)target_of(predictor);
        for (int i = target - 1; i >= 0; i--) {
            weights[i] = lower[target][i];
            for (int k = i + 1; k < target; k++) weights[i] -= lower[k][i] * weights[k];
            const double scaled = rint(weights[i] * (1 << WEIGHT_FRACTION_BITS));
            model->weights[predictor][i] = (int32_t)fmin(fmax(scaled, INT16_MIN), INT16_MAX);
        }
    }
}
