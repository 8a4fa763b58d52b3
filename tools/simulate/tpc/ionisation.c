#include "ionisation.h"

#include "detector.h"
#include "random.h"

float sim_chain_charge[CHAINS][CHAIN_LENGTH + 1];
double sim_bethe_table[BETHE_POINTS + 1];

/* Each ionisation frees electrons by an E^-2.2 law from 20.77 eV to 10 keV, at 37.3 eV per
 * electron; each electron is lost or amplified by a nearly exponential gain. Sums of these have the
 * Landau tail. */
void sim_init_ionisation(void)
{
    enum { MAX_ELECTRONS = 268, GAINS = 1024 };
    double more_than[MAX_ELECTRONS + 1], gain[GAINS], beyond = plain_pow(1e4 / 20.77, -1.2);
    for (int n = 1; n <= MAX_ELECTRONS; n++)
        more_than[n] = (plain_pow(1 + n * 37.3 / 20.77, -1.2) - beyond) / (1 - beyond);
    for (int i = 0; i < GAINS; i++) {
        double u = (i + 0.5) / GAINS / GEM_EFFICIENCY;
        gain[i] = u < 1 ? (0.1 - 0.9 * plain_log(u)) / GEM_EFFICIENCY : 0;
    }
    Random r = stream(0, STREAM_TABLE, 0);
    for (int c = 0; c < CHAINS; c++) {
        double sum = 0;
        for (int i = 1; i <= CHAIN_LENGTH; i++) {
            double u = uniform(&r);
            int n = 0;
            do sum += gain[next_bits(&r) % GAINS];
            while (++n < MAX_ELECTRONS && u < more_than[n]);
            sim_chain_charge[c][i] = (float)sum;
        }
    }
    /* The ALEPH form of the Bethe-Bloch curve, 1 at the minimum, tabulated in p / (p + m). */
    for (int i = 0; i <= BETHE_POINTS; i++) {
        double u = clamp((double)i / BETHE_POINTS, 0.02, 0.9999), bg = u / (1 - u);
        double b = plain_pow(bg / sqrt(1 + bg * bg), 1.65272);
        sim_bethe_table[i] =
            0.0820172 * (9.94795 - b - plain_log(8.97292e-5 + plain_pow(bg, -2.05873))) / b;
    }
}
