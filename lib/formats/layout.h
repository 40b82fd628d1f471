/* How a delimited file is laid out, found from a sample of it: the separator, then the header, then the columns. */
#ifndef RS_FORMATS_LAYOUT_H
#define RS_FORMATS_LAYOUT_H

#include "formats/dates.h"
#include "formats/sample.h"

enum { RS_NO_COLUMN = -1, RS_NO_HEADER = -1 };

typedef struct {
    rs_span separator;
    const char *comment_marks;
    bool are_marks_named;
    char *header; /* its line, to know it when it comes again; or NULL */
    size_t header_length;
    int32_t width;               /* no row fills more fields */
    int32_t columns[RS_N_ROLES]; /* or RS_NO_COLUMN */
    int32_t clock_column;        /* the time of day, where that stands apart from the date */
    rs_decimal decimal;
    rs_time_format time_format;
    rs_date_order date_order;
} rs_layout;

/* Leaves the input at the first row. The caller frees layout->header, whether or not this fails. */
recsys_status rs_layout_find(rs_input *input, const rs_read_settings *settings, rs_layout *layout);

/* Its steps. */

/* Leaves the sample taken under the file's separator. */
recsys_status rs_find_separator(rs_sample *sample);

/* The record that names a user and an item column, or RS_NO_HEADER. */
int32_t rs_find_named_header(rs_sample *sample);

/* Sets the records that are the header and the first row. */
recsys_status rs_find_header(rs_sample *sample, int32_t *header, int32_t *first_row);

/* Sets the columns and how their numbers read. The rows are profiled, and the width is set. */
recsys_status rs_find_columns(rs_sample *sample, int32_t header, rs_layout *layout);

#endif
