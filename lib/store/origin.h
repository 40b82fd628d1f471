/* Where a file's bytes come from: an open file, or the caller's memory. */
#ifndef RS_STORE_ORIGIN_H
#define RS_STORE_ORIGIN_H

#include "core/run.h"
#include "store/header.h"
#include "store/storage.h"

typedef struct {
    const char *memory; /* NULL for a file */
    int descriptor;
    int64_t size;
} rs_origin;

/* The caller closes out->descriptor. */
recsys_status rs_origin_open(const char *path, rs_origin *out);
recsys_status rs_origin_from_memory(const void *buffer, int64_t size, rs_origin *out);

/* Reads and checks only the header, so that nothing large is allocated for a file that declares false sizes.
 * The caller frees *out with rs_free. */
recsys_status rs_origin_header(const rs_origin *origin, rs_header **out);

/* Copies or maps all of the bytes, checks the checksum, and gives each of the header's tensors its data and findings.
 */
recsys_status rs_origin_fetch(const rs_origin *origin, bool map, const rs_run *run, rs_header *header,
                              rs_storage **out);

#endif
