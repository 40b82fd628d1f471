/* Reading a URM from text: the settings, and the state that the readers of every format fill. */
#ifndef RS_FORMATS_READ_H
#define RS_FORMATS_READ_H

#include "formats/input.h"
#include "urm/build.h"

typedef enum { RS_USER, RS_ITEM, RS_VALUE, RS_TIME, RS_N_ROLES } rs_role;

typedef enum { RS_HEADER_AUTO, RS_HEADER_TRUE, RS_HEADER_FALSE } rs_header_choice;

typedef enum {
    RS_TIME_AUTO,
    RS_TIME_SECONDS,
    RS_TIME_MILLISECONDS,
    RS_TIME_MICROSECONDS,
    RS_TIME_NANOSECONDS,
    RS_TIME_SPREADSHEET,
    RS_TIME_YYYYMMDD
} rs_time_format;

/* A text is NULL where the reader decides. */
typedef struct {
    int32_t format;
    const char *encoding;
    int64_t skip_lines;
    bool skip_bad_rows;
    const char *separator;
    const char *comment;
    int32_t header;
    const char *columns[RS_N_ROLES];
    int32_t decimal; /* an rs_decimal */
    int32_t time_format;
    int32_t date_order; /* an rs_date_order */
    rs_build_settings build;
} rs_read_settings;

/* A reader adds the triplets, and gives the URM its ids or its shape. */
typedef struct {
    rs_read_settings settings;
    rs_input input;
    rs_triplets triplets;
    recsys_urm *urm;
} rs_reader;

recsys_status rs_read_table(rs_reader *reader);
recsys_status rs_read_matrix_market(rs_reader *reader);
recsys_status rs_read_adjacency(rs_reader *reader);
recsys_status rs_read_csr(rs_reader *reader);
recsys_status rs_read_cluto(rs_reader *reader);

/* Whether the window starts with Matrix Market's banner. */
bool rs_is_matrix_market(const rs_input *input);

/* Whether an option's text is `word`, in any case. */
static inline bool rs_says(const char *text, const char *word)
{
    return text && rs_find_word(word, text) >= 0;
}

/* Whether `path` ends in `suffix`, in any case. */
static inline bool rs_has_suffix(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) && rs_says(path + strlen(path) - strlen(suffix), suffix);
}

#endif
