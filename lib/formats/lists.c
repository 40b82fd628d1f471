/* The layouts with a line for each user: adjacency lists of ids, and the CSR and CLUTO files of Karypis's programs. */
#include "formats/lines.h"
#include "formats/names.h"

enum { BATCH = 256 };

static recsys_status add_items(rs_reader *reader, int32_t user, rs_span *line)
{
    rs_id_query queries[BATCH];
    int32_t items[BATCH];
    int32_t count = 0;
    for (rs_span word; count < BATCH && (word = rs_take_word(line)).length > 0;)
        rs_ids_ask(reader->urm->item_ids, word, &queries[count++]);
    rs_ids_answer(reader->urm->item_ids, count, queries, items);
    for (int32_t k = 0; k < count; k++) {
        if (items[k] < 0)
            RS_TRY(rs_ids_add(reader->urm->item_ids, queries[k].id, &items[k]));
        RS_TRY(rs_add_entry(&reader->triplets, user, items[k], 1));
    }
    return RECSYS_OK;
}

static bool is_header(rs_span first, rs_span rest)
{
    return rs_name_meaning(first).role == RS_USER && rs_name_meaning(rs_take_word(&rest)).role == RS_ITEM;
}

static recsys_status read_adjacency_line(rs_reader *reader, rs_span line, void *context)
{
    (void)context;
    const rs_span first = rs_take_word(&line);
    if (first.length == 0 || rs_spans_equal(first, rs_span_of("#")) ||
        (rs_ids_count(reader->urm->user_ids) == 0 && is_header(first, line)))
        return RECSYS_OK;
    if (first.bytes[first.length - 1] == ',' || memchr(line.bytes, ',', line.length))
        return rs_fail(RECSYS_ERROR_FORMAT, "there are commas between the ids, where only blanks may be");
    int32_t user = 0;
    RS_TRY(rs_ids_add(reader->urm->user_ids, first, &user));
    while (line.length > 0)
        RS_TRY(add_items(reader, user, &line));
    return RECSYS_OK;
}

recsys_status rs_read_adjacency(rs_reader *reader)
{
    RS_TRY(rs_ids_new(&reader->urm->user_ids));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    return rs_read_lines(reader, read_adjacency_line, NULL);
}

/* Lines of "item value item value ...". An empty line is a user with no entries. */
typedef struct {
    int32_t base, n_items; /* the first index, and how many there may be */
    int64_t n_lines;
    int64_t n_filled; /* up to the last line that is not empty */
} pair_lines;

static recsys_status read_pairs(rs_reader *reader, rs_span line, void *context)
{
    pair_lines *file = context;
    RS_TRY(rs_check_shape(++file->n_lines, 0, reader->triplets.count));
    for (rs_span word = rs_take_word(&line); word.length > 0; word = rs_take_word(&line)) {
        int32_t item = 0;
        float value = 1;
        file->n_filled = file->n_lines;
        RS_TRY(rs_read_index(word, file->base, file->n_items, "item", &item));
        if (reader->triplets.has_values)
            RS_TRY(rs_read_value(rs_take_word(&line), &value));
        RS_TRY(rs_add_entry(&reader->triplets, (int32_t)file->n_lines - 1, item, value));
    }
    return RECSYS_OK;
}

recsys_status rs_read_csr(rs_reader *reader)
{
    const char *value_column = reader->settings.columns[RS_VALUE];
    if (value_column && !rs_says(value_column, "none"))
        return rs_fail(RECSYS_ERROR_OPTION, "option value_column=%.64s: format=csr takes only none", value_column);
    rs_triplets *entries = &reader->triplets;
    entries->has_values = !value_column;
    pair_lines file = {.base = 0, .n_items = INT32_MAX};
    RS_TRY(rs_read_lines(reader, read_pairs, &file));

    rs_csr *shape = &reader->urm->ratings;
    shape->n_rows = (int32_t)file.n_lines;
    for (int64_t k = 0; k < entries->count; k++)
        shape->n_columns = (int32_t)rs_max(shape->n_columns, entries->columns[k] + 1);
    return rs_check_shape(shape->n_rows, shape->n_columns, entries->count);
}

recsys_status rs_read_cluto(rs_reader *reader)
{
    const rs_csr *shape = &reader->urm->ratings;
    int64_t declared = 0;
    RS_TRY(rs_read_sizes(reader, &declared));
    reader->triplets.has_values = true;
    pair_lines file = {.base = 1, .n_items = shape->n_columns};
    RS_TRY(rs_read_lines(reader, read_pairs, &file));

    /* Spare empty lines are harmless. */
    const int64_t n_rows = rs_max(file.n_filled, rs_min(file.n_lines, shape->n_rows));
    RS_TRY(rs_check_declared(shape->n_rows, n_rows, "rows"));
    if (reader->urm->n_skipped > 0)
        return rs_check_shape(shape->n_rows, shape->n_columns, reader->triplets.count);
    return rs_check_declared(declared, reader->triplets.count, "entries");
}
