/* Collects the columns of a square matrix, which threads finish in any order, and gives the matrix by rows. */
#ifndef RS_SPARSE_COLLECTOR_H
#define RS_SPARSE_COLLECTOR_H

#include "sparse/csr.h"

typedef struct rs_collector rs_collector;

recsys_status rs_collector_new(int32_t size, int32_t n_workers, rs_collector **out);
void rs_collector_free(rs_collector *collector);

/* For work that cannot tell beforehand how many entries it will put: collecting fails once they would take more. */
void rs_collector_limit(rs_collector *collector, double bytes);

/* Copies one column, whose rows may be in any order. A column that is never put is empty. */
recsys_status rs_collector_put(rs_collector *collector, int32_t worker, int32_t column, int32_t count,
                               const int32_t *rows, const float *values);

/* Frees the columns as it goes. Nothing more may be put afterwards. */
recsys_status rs_collector_to_csr(rs_collector *collector, rs_watch *watch, rs_csr *out);

/* The most memory that collecting so many entries takes, the result included. */
double rs_collector_bytes(int32_t size, int32_t n_workers, double n_entries);

#endif
