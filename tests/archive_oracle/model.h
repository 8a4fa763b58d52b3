/* "The model" */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_MODEL_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_MODEL_H

#include "archive_oracle/filter.h"

typedef enum Field { LINK, CLASS, Q_TOT, TIME, PAD, SIGMA_PAD, SIGMA_TIME, Q_MAX, FIELDS } Field;
enum { FEATURES = 24, CONTEXTS = 512, TOKENS = 128 };

typedef struct Table {
    uint16_t start[TOKENS + 1];
} Table;

typedef struct Model {
    bool has_chains;
    Int time_bits;
    int16_t weight[FEATURES][FEATURES]; /* by target and feature */
    Constants constants;
    Table tables[FIELDS][CONTEXTS];
} Model;

/* Into a model of zeros. False if it is not valid. */
bool read_model(const Head *head, Model *model);

#endif
