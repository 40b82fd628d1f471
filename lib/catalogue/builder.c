#include "catalogue/builder.h"

#include "catalogue/labels.h"
#include "formats/names.h"
#include "formats/numbers.h"

#include <math.h>

recsys_status rs_builder_start(rs_catalogue_builder *builder, int32_t n_columns)
{
    RS_TRY(RS_CALLOC(builder->catalogue, 1));
    RS_TRY(RS_CALLOC(builder->catalogue->columns, n_columns));
    RS_TRY(RS_CALLOC(builder->cells, n_columns));
    return rs_ids_new(&builder->catalogue->item_ids);
}

recsys_status rs_builder_add_column(rs_catalogue_builder *builder, rs_span name, rs_column_kind kind)
{
    rs_catalogue_column *column = &builder->catalogue->columns[builder->catalogue->n_columns++];
    name.length = (size_t)rs_shown_length(name);
    column->kind = kind;
    RS_TRY(RS_CALLOC(column->name, (int64_t)name.length + 1));
    memcpy(column->name, name.bytes, name.length);
    return rs_ids_new(&column->labels);
}

recsys_status rs_builder_add_text(rs_catalogue_builder *builder, int32_t item, int32_t column, rs_span text)
{
    char plain[RS_MAX_ID_LENGTH];
    const size_t length = text.length < sizeof plain ? text.length : sizeof plain;
    for (size_t at = 0; at < length; at++)
        plain[at] = (char)((unsigned char)text.bytes[at] < ' ' ? ' ' : text.bytes[at]);
    const rs_span label = rs_trim((rs_span){plain, length}, " ");
    if (label.length == 0)
        return RECSYS_OK;
    int32_t index = 0;
    RS_TRY(rs_ids_add(builder->catalogue->columns[column].labels, label, &index));
    return rs_triplets_add(&builder->cells[column], item, index, 1);
}

recsys_status rs_builder_add_number(rs_catalogue_builder *builder, int32_t item, int32_t column, double number)
{
    char text[RS_NUMBER_SIZE];
    const char *end = isfinite(number) ? rs_print_number(text, number, false) : text;
    return rs_builder_add_text(builder, item, column, (rs_span){text, (size_t)(end - text)});
}

static recsys_status apply_kinds(const rs_catalogue_builder *builder)
{
    const recsys_catalogue *catalogue = builder->catalogue;
    for (rs_column_kind kind = RS_CATEGORY; kind < RS_N_KINDS; kind++) {
        for (rs_span names = rs_span_of(builder->settings.names[kind]); names.length > 0;) {
            char name[RS_NAME_SIZE];
            const rs_span part = rs_take_part(&names, ',');
            const rs_catalogue_column *column = NULL;
            rs_format(name, sizeof name, "%.*s", RS_SHOW(part));
            if (rs_catalogue_find_column(catalogue, name, &column) != RECSYS_OK)
                return RECSYS_ERROR_OPTION;
            catalogue->columns[column - catalogue->columns].kind = kind;
        }
    }
    return RECSYS_OK;
}

/* Columns that are ignored or empty go to the end, where they are freed. */
static recsys_status settle_columns(const rs_catalogue_builder *builder)
{
    recsys_catalogue *catalogue = builder->catalogue;
    const int32_t n_items = rs_ids_count(catalogue->item_ids);
    if (n_items == 0)
        return rs_refuse(catalogue->n_skipped ? "every row is bad" : "the catalogue has no items");
    RS_TRY(apply_kinds(builder));
    int32_t n_kept = 0;
    for (int32_t k = 0; k < catalogue->n_columns; k++) {
        const rs_catalogue_column next = catalogue->columns[k];
        if (next.kind == RS_IGNORED || builder->cells[k].count == 0)
            continue;
        rs_catalogue_column *column = &catalogue->columns[n_kept++];
        catalogue->columns[k] = *column;
        *column = next;
        RS_TRY(rs_pairs_to_rows(&builder->cells[k], n_items, rs_ids_count(column->labels), &column->members));
        const recsys_status status = rs_column_settle(column, &builder->settings);
        if (status != RECSYS_OK)
            return rs_fail(status, "column \"%s\": %s", column->name, recsys_last_error());
    }
    while (catalogue->n_columns > n_kept)
        rs_column_free(&catalogue->columns[--catalogue->n_columns]);
    return RECSYS_OK;
}

recsys_status rs_builder_finish(rs_catalogue_builder *builder, recsys_status status, recsys_catalogue **out)
{
    const int32_t n_columns = builder->catalogue ? builder->catalogue->n_columns : 0;
    if (status == RECSYS_OK)
        status = builder->catalogue ? settle_columns(builder) : rs_refuse("the catalogue has no items");
    for (int32_t k = 0; k < n_columns; k++)
        rs_triplets_free(&builder->cells[k]);
    rs_free(builder->cells);
    if (status == RECSYS_OK)
        *out = builder->catalogue;
    else
        recsys_catalogue_free(builder->catalogue);
    return status;
}

/* Lower is surer. A plain "id" is as sure as item_id, and so surer than isbn, artist_id or title. */
static int id_rank(rs_span name)
{
    const rs_meaning meaning = rs_name_meaning(rs_names_match(name, "id") ? rs_span_of("item_id") : name);
    return meaning.role == RS_ITEM ? meaning.rank : INT32_MAX - (name.length > 0);
}

recsys_status rs_find_id_column(const rs_span *names, int32_t n_names, const char *given, int32_t *column)
{
    int64_t number = 0;
    if (given) {
        if (rs_find_name(names, n_names, given, column) == 1)
            return RECSYS_OK;
        if (!rs_read_count(rs_span_of(given), &number) || number < 1 || number > n_names)
            return rs_fail(RECSYS_ERROR_OPTION, "option item_column=%.64s: no one column has that name or number",
                           given);
        *column = (int32_t)number - 1;
        return RECSYS_OK;
    }
    *column = 0;
    for (int32_t k = 1; k < n_names; k++)
        *column = id_rank(names[k]) < id_rank(names[*column]) ? k : *column;
    for (int32_t k = *column + 1; k < n_names; k++)
        if (id_rank(names[k]) == id_rank(names[*column]) && id_rank(names[k]) < INT32_MAX - 1)
            return rs_refuse("column " RS_SPAN " or " RS_SPAN " could hold the ids; set item_column",
                             RS_SHOW(names[*column]), RS_SHOW(names[k]));
    return RECSYS_OK;
}
