#include "random.h"

enum { CDF_STEPS = 256, CDF_RANGE = 6, CDF_POINTS = 2 * CDF_RANGE * CDF_STEPS };

static double normal_cdf_table[CDF_POINTS + 1];
float sim_normal_quantile[QUANTILES];

double sim_normal_cdf(double x)
{
    double u = clamp((x + CDF_RANGE) * CDF_STEPS, 0, CDF_POINTS - 1);
    int i = (int)u;
    return normal_cdf_table[i] + (u - i) * (normal_cdf_table[i + 1] - normal_cdf_table[i]);
}

double sim_exact_quantile(int index)
{
    const double *cdf = normal_cdf_table, p = (index + 0.5) / QUANTILES;
    int i = 0;
    while (cdf[i + 1] < p) i++;
    return (i + (p - cdf[i]) / (cdf[i + 1] - cdf[i])) / CDF_STEPS - CDF_RANGE;
}

void sim_init_normal(void)
{
    double *cdf = normal_cdf_table;
    for (int i = 0; i < CDF_POINTS; i++)
        cdf[i + 1] = cdf[i] + plain_exp(-0.5 * square((i + 0.5) / CDF_STEPS - CDF_RANGE)) /
                                  (CDF_STEPS * sqrt(2 * PI));
    for (int q = 0; q < QUANTILES; q++) sim_normal_quantile[q] = (float)sim_exact_quantile(q);
}
