/* What the formats made of lines of blank-separated words share. */
#ifndef RS_FORMATS_LINES_H
#define RS_FORMATS_LINES_H

#include "formats/read.h"

/* Adds one line's entries. RECSYS_ERROR_FORMAT marks a bad row. */
typedef recsys_status (*rs_line_fn)(rs_reader *reader, rs_span line, void *context);

/* Reads every remaining line that does not start with %. It numbers a failure, or undoes and counts a skipped row. */
recsys_status rs_read_lines(rs_reader *reader, rs_line_fn read_line, void *context);

/* Takes the next word off the front of `line`; empty at its end. */
static inline rs_span rs_take_word(rs_span *line)
{
    const char *start = line->bytes;
    const char *end = start + line->length;
    while (start < end && rs_is_blank(*start))
        start++;
    const char *stop = start;
    while (stop < end && !rs_is_blank(*stop))
        stop++;
    *line = (rs_span){stop, (size_t)(end - stop)};
    return (rs_span){start, (size_t)(stop - start)};
}

/* Reads one of `count` indices that start at `base`, and gives it from 0. */
recsys_status rs_read_index(rs_span word, int32_t base, int32_t count, const char *what, int32_t *index);
recsys_status rs_read_value(rs_span word, float *value);
recsys_status rs_add_entry(rs_triplets *triplets, int32_t row, int32_t column, float value);

/* Reads the line "rows columns entries" into the URM's shape and *n_entries. Nothing is allocated on its word. */
recsys_status rs_read_sizes(rs_reader *reader, int64_t *n_entries);

/* Refuses a shape far larger than the entries could fill, since memory would be spent on it. */
recsys_status rs_check_shape(int64_t n_users, int64_t n_items, int64_t n_entries);

/* Fails unless the file has as many of `what` as it declared. */
recsys_status rs_check_declared(int64_t declared, int64_t found, const char *what);

#endif
