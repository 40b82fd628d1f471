/* What labels hold, and relations between items, labels and their parts. */
#ifndef RS_CATALOGUE_LABELS_H
#define RS_CATALOGUE_LABELS_H

#include "sparse/assemble.h"
#include "urm/ids.h"

/* The text without any of `characters` at its ends. */
rs_span rs_trim(rs_span text, const char *characters);

/* A list less any brackets, as in ['a', 'b'] or {a,b}; and its next part, without quotes, which may be empty. */
rs_span rs_open_list(rs_span text);
rs_span rs_take_part(rs_span *list, char separator);

/* Takes the next run of letters and digits, in small letters in `buffer`. It is empty at the end of the text. */
rs_span rs_take_term(rs_span *text, char buffer[RS_MAX_ID_LENGTH]);

/* 1 for yes, true and 1; 0 for their opposites; otherwise -1. */
int rs_flag_value(rs_span text);

/* The distinct pairs as a matrix without values. The caller frees both, whether or not this fails. */
recsys_status rs_pairs_to_rows(rs_triplets *pairs, int32_t n_rows, int32_t n_columns, rs_csr *out);

/* Adds the pair (i, p) for each part p of each label of row rows[i] of `members`. NULL `rows` is every row. */
recsys_status rs_add_parts(const rs_csr *members, const rs_csr *parts, int32_t n, const int32_t *rows,
                           rs_triplets *pairs);

#endif
