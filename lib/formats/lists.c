/* The formats with a list of item ids on each line: adjacency lists and baskets. */
#include "formats/layout.h"
#include "formats/names.h"

/* A line may be padded with words such as NA. */
static recsys_status add_item(rs_reader *reader, int32_t user, rs_span field, const rs_record *record)
{
    if (field.length == 0 || (!rs_is_digit(field.bytes[0]) && !reader->settings.keep_na_ids && rs_is_na(field, record)))
        return RECSYS_OK;
    char buffer[RS_MAX_ID_LENGTH + 1];
    int32_t item = 0;
    RS_TRY(
        rs_ids_add(reader->urm->item_ids, record ? rs_field_text(field, reader->input.quote, buffer) : field, &item));
    return rs_triplets_add(&reader->triplets, user, item, 1);
}

static recsys_status read_adjacency_line(rs_reader *reader, rs_span line, void *context)
{
    (void)context;
    const rs_span first = rs_take_word(&line);
    const bool is_header = rs_ids_count(reader->urm->user_ids) == 0 && rs_name_meaning(first).role == RS_USER &&
                           rs_name_meaning(rs_take_word(&(rs_span){line.bytes, line.length})).role == RS_ITEM;
    if (first.length == 0 || rs_spans_equal(first, rs_span_of("#")) || is_header)
        return RECSYS_OK;
    if (first.bytes[first.length - 1] == ',' || memchr(line.bytes, ',', line.length))
        return rs_refuse("there are commas between the ids, where only blanks may be");
    if (!reader->settings.keep_na_ids && rs_is_na(first, NULL))
        return rs_refuse("the user id is missing (if it is a real one, set keep_na_ids=true)");
    int32_t user = 0;
    RS_TRY(rs_ids_add(reader->urm->user_ids, first, &user));
    while (line.length > 0)
        RS_TRY(add_item(reader, user, rs_take_word(&line), NULL));
    return RECSYS_OK;
}

recsys_status rs_read_adjacency(rs_reader *reader)
{
    RS_TRY(rs_ids_new(&reader->urm->user_ids));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    reader->urm->is_sequence = true;
    return rs_read_lines(reader, read_adjacency_line, NULL);
}

static recsys_status read_basket(rs_reader *reader, rs_span line, void *separator)
{
    rs_record record;
    rs_record_split(&reader->input, *(rs_span *)separator, line.bytes, true, &record);
    if (record.state != RS_RECORD_WHOLE)
        return rs_refuse(RS_UNCLOSED);
    if (record.n_filled > RS_MAX_COLUMNS)
        return rs_fail(RECSYS_ERROR_LIMIT, "the basket has more items than the limit of %d", RS_MAX_COLUMNS);
    int32_t *n_baskets = &reader->urm->ratings.n_rows;
    for (int32_t k = 0; k < record.n_filled; k++)
        RS_TRY(add_item(reader, *n_baskets, record.fields[k], &record));
    *n_baskets += record.n_filled > 0 && *n_baskets < INT32_MAX; /* which is past the limit of users */
    return RECSYS_OK;
}

recsys_status rs_read_baskets(rs_reader *reader)
{
    rs_span separator;
    RS_TRY(rs_basket_separator(&reader->input, reader->settings.separator, &separator));
    reader->settings.separator = separator.bytes;
    const rs_span first = {rs_past_mark(reader->input.next), strcspn(rs_past_mark(reader->input.next), ",;\t|\r\n")};
    if (reader->settings.header == RS_GUESS &&
        (rs_name_meaning(first).role <= RS_ITEM || rs_names_match(first, "item1")))
        return rs_refuse(RS_SPAN " could start a header or a basket; set header=true or header=false", RS_SHOW(first));
    if (reader->settings.header == RS_YES)
        RS_TRY(rs_input_line(&reader->input, &(rs_span){0}));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    return rs_read_lines(reader, read_basket, &separator);
}
