/* Arrow tables, built by hand from text. */
#ifndef TEST_SUPPORT_FRAMES_H
#define TEST_SUPPORT_FRAMES_H

#include <recsys/arrow.h>

/* Columns such as "user:u=ann,bob;stars:f=4.5,?", each a name, an Arrow format and cells, of which "?" is null.
 * - "c>u" is a dictionary of strings with keys of 8 bits. It lists the cells backwards, after one that is not used.
 * - "+l" is a list of strings, written "a|b". A decimal or a half float is written as the integer that is stored.
 * Every array has an offset, and every buffer is just as long as it must be. The stream gives an empty batch and then
 * `batch_rows` at a time, and fails at the end if that is negative. It lasts until the next call. */
struct ArrowArrayStream *frame(const char *columns, int64_t batch_rows);

/* Starts the latest stream again, without allocating. */
struct ArrowArrayStream *frame_again(void);

/* The latest frame's columns. */
const struct ArrowSchema *frame_type(int32_t column);
const struct ArrowArray *frame_array(int32_t column);

/* Reads a stream of lists to its end, as "user,rank,item " for each row after the names, and releases it. *text lasts
 * until the next call. If the stream fails, so does this, with its message. */
recsys_status read_lists(struct ArrowArrayStream *stream, const char **text);

#endif
