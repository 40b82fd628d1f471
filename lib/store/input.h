/* Where a file's bytes come from: an open file, or the caller's memory. */
#ifndef RS_STORE_INPUT_H
#define RS_STORE_INPUT_H

#include "store/header.h"
#include "store/storage.h"

typedef struct {
    const char *memory; /* NULL for a file */
    int descriptor;
    int64_t size;
} rs_input;

/* The caller closes out->descriptor. */
recsys_status rs_input_open(const char *path, rs_input *out);
recsys_status rs_input_from_memory(const void *buffer, int64_t size, rs_input *out);

/* Reads and checks only the header, so that nothing large is allocated for a file that declares false sizes.
 * The caller frees *out with rs_free. */
recsys_status rs_input_header(const rs_input *input, rs_header **out);

/* Copies or maps all of the bytes, and checks the checksum. */
recsys_status rs_input_fetch(const rs_input *input, bool map, int32_t threads, rs_storage **out);

#endif
