/* Making a catalogue from cells, wherever they come from. */
#ifndef RS_CATALOGUE_BUILDER_H
#define RS_CATALOGUE_BUILDER_H

#include "catalogue/kinds.h"

/* Table rows for the names of the rs_catalogue_settings at `offset`. */
/* clang-format off */
#define RS_KIND_OPTION(name, offset, kind, help)                                                                       \
    {name, RS_TEXT, (offset) + offsetof(rs_catalogue_settings, names[kind]), NULL, help}
#define RS_KIND_OPTIONS(offset)                                                                                        \
    RS_KIND_OPTION("categories", offset, RS_CATEGORY, "Columns whose cells are labels, as in brand,colour"),           \
    RS_KIND_OPTION("lists", offset, RS_LIST, "Columns whose cells list labels, between bars, semicolons or commas"),   \
    RS_KIND_OPTION("numbers", offset, RS_NUMBERS, "Columns of numbers or dates, which are put in bins"),               \
    RS_KIND_OPTION("texts", offset, RS_WORDS, "Columns of text, which is taken as words"),                             \
    RS_KIND_OPTION("ignore", offset, RS_IGNORED, "Columns to leave out")
/* clang-format on */

/* Starts zeroed, but for the settings. Call rs_builder_start, rs_builder_add_column for each column, then
 * rs_ids_add(builder.catalogue->item_ids, ...) and the cells for each row, and always rs_builder_finish. */
typedef struct {
    rs_catalogue_settings settings;
    recsys_catalogue *catalogue;
    rs_triplets *cells; /* of each column: an item and a label */
} rs_catalogue_builder;

/* Makes room for up to `n_columns`. */
recsys_status rs_builder_start(rs_catalogue_builder *builder, int32_t n_columns);

/* Columns count from 0 in the order added. With RS_KIND_UNKNOWN, the name and the cells decide. Options come first. */
recsys_status rs_builder_add_column(rs_catalogue_builder *builder, rs_span name, rs_column_kind kind);

/* Each gives an item one more cell, unless it is blank or not finite. Only RS_MAX_ID_LENGTH bytes of a text count. */
recsys_status rs_builder_add_text(rs_catalogue_builder *builder, int32_t item, int32_t column, rs_span text);
recsys_status rs_builder_add_number(rs_catalogue_builder *builder, int32_t item, int32_t column, double number);

/* Frees the builder. If `status` is RECSYS_OK it settles the kinds and sets *out, and otherwise returns `status`. */
recsys_status rs_builder_finish(rs_catalogue_builder *builder, recsys_status status, recsys_catalogue **out);

/* Which of the names is that of the ids: `given`, or else the surest such as item_id or id, or else the first. */
recsys_status rs_find_id_column(const rs_span *names, int32_t n_names, const char *given, int32_t *column);

#endif
