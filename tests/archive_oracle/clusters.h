/* "Clusters" */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_CLUSTERS_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_CLUSTERS_H

#include "archive_oracle/coder.h"

/* From the start of a stream. Gives `count`, or the index of the first that is in no row. */
Int read_clusters(const Head *head, Coder *coder, Cluster *clusters, Int count);

#endif
