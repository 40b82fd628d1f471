/* Writing a file whole or not at all. */
#ifndef RS_STORE_REPLACE_H
#define RS_STORE_REPLACE_H

#include "store/stream.h"

/* Writes a temporary file beside `path`, syncs it, renames it to `path` and syncs the folder. Access to the old file
 * carries over, and symbolic links are followed. A device, a pipe or an open descriptor (/dev/stdout, /dev/fd/3) is
 * written to directly. A failure's message starts with the path. */
recsys_status rs_replace_file(const char *path, rs_write_fn write_contents, const void *context);

#endif
