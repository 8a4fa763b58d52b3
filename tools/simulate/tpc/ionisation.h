/* The charge that a particle frees in the gas. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_IONISATION_H
#define TPCGPU_TOOLS_SIMULATE_TPC_IONISATION_H

enum { CHAINS = 2048, CHAIN_LENGTH = 64, BETHE_POINTS = 2048 };

/* Samples of the amplified electrons from n ionisations. */
extern float sim_chain_charge[CHAINS][CHAIN_LENGTH + 1];
extern double sim_bethe_table[BETHE_POINTS + 1];

void sim_init_ionisation(void);

static inline double bethe_bloch(double p, double mass)
{
    double u = p / (p + mass) * BETHE_POINTS;
    int i = (int)u;
    return sim_bethe_table[i] + (u - i) * (sim_bethe_table[i + 1] - sim_bethe_table[i]);
}

#endif
