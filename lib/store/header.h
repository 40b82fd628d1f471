/* The start of a file: a length, and that much JSON saying where each tensor lies. */
#ifndef RS_STORE_HEADER_H
#define RS_STORE_HEADER_H

#include "store/contents.h"

enum { RS_FORMAT_VERSION = 2, RS_LENGTH_SIZE = sizeof(uint64_t), RS_MAX_HEADER_SIZE = 1 << 16 };

#define RS_FORMAT_NAME "librecsys"
#define RS_CHECKSUM_TENSOR "checksum"

/* "urm", "slim", "mf", "popular" or "blend"; NULL for any other kind. */
const char *rs_kind_name(int32_t kind);

/* Puts the tensors in their order in the file, sets where each starts, and writes the header, with its length and
 * padding, into RS_MAX_HEADER_SIZE bytes. */
recsys_status rs_header_write(rs_contents *contents, char *header, int64_t *header_size);

typedef struct {
    rs_contents contents; /* with no data yet */
    int64_t size;         /* in bytes, with the length */
    char options[RS_MAX_HEADER_SIZE];
} rs_header;

/* Parses the header in `start`, the first RS_MAX_HEADER_SIZE bytes of a file or all of a shorter one. Checks that the
 * tensors are aligned, and fill the rest of the file exactly with the checksum last. `header` starts zeroed. */
recsys_status rs_header_read(const char *start, int64_t file_size, rs_header *header);

#endif
