/* Hashes by which processes that share a fit can tell that they were given the same input. Each takes the hash so far.
 * They are the same on every machine. */
#ifndef RS_URM_FINGERPRINT_H
#define RS_URM_FINGERPRINT_H

#include "urm/urm.h"

/* A NULL array counts as empty. */
uint64_t rs_fingerprint_array(uint64_t hash, const void *array, int64_t count, size_t size);
uint64_t rs_fingerprint_axis(uint64_t hash, rs_axis axis);
uint64_t rs_fingerprint_csr(uint64_t hash, const rs_csr *matrix);

#endif
