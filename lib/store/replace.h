/* Writing a file whole or not at all. */
#ifndef RS_STORE_REPLACE_H
#define RS_STORE_REPLACE_H

#include "core/status.h"

#include <stdio.h>

/* Writes the contents. It need not check its writes: the stream's error flag is checked afterwards. */
typedef recsys_status (*rs_write_fn)(FILE *stream, const void *context);

/* Writes a temporary file beside `path`, syncs it, renames it to `path` and syncs the folder. The old file's owner and
 * permissions carry over, and symbolic links are followed. A device or a pipe is written to directly. A failure's
 * message starts with the path. */
recsys_status rs_replace_file(const char *path, rs_write_fn write_contents, const void *context);

#endif
