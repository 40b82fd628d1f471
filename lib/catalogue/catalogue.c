#include "catalogue/catalogue.h"

#include "formats/names.h"

void rs_column_free(rs_catalogue_column *column)
{
    rs_free(column->name);
    rs_ids_release(column->labels);
    rs_csr_free(&column->members);
    rs_free(column->numbers);
}

void recsys_catalogue_free(recsys_catalogue *catalogue)
{
    if (!catalogue || !rs_release(&catalogue->references))
        return;
    for (int32_t k = 0; k < catalogue->n_columns; k++)
        rs_column_free(&catalogue->columns[k]);
    rs_free(catalogue->columns);
    rs_ids_release(catalogue->item_ids);
    rs_free(catalogue);
}

static void release(void *catalogue)
{
    recsys_catalogue_free(catalogue);
}

recsys_status recsys_options_set_catalogue(recsys_options *options, const recsys_catalogue *catalogue)
{
    const rs_handle handle = {"recsys_catalogue", catalogue, catalogue ? &catalogue->references : NULL, release};
    return rs_options_set_handle(options, "catalogue", handle);
}

int32_t recsys_catalogue_n_items(const recsys_catalogue *catalogue)
{
    return catalogue ? rs_ids_count(catalogue->item_ids) : 0;
}

int64_t recsys_catalogue_n_skipped(const recsys_catalogue *catalogue)
{
    return catalogue ? catalogue->n_skipped : 0;
}

const char *recsys_catalogue_column_name(const recsys_catalogue *catalogue, int32_t column)
{
    return catalogue && column >= 0 && column < catalogue->n_columns ? catalogue->columns[column].name : NULL;
}

const char *recsys_catalogue_column_kind(const recsys_catalogue *catalogue, int32_t column)
{
    static const char *const names[RS_N_KINDS] = {
        [RS_CATEGORY] = "category", [RS_LIST] = "list", [RS_NUMBERS] = "number", [RS_WORDS] = "text"};
    return recsys_catalogue_column_name(catalogue, column) ? names[catalogue->columns[column].kind] : NULL;
}

static const rs_catalogue_column *column_named(const recsys_catalogue *catalogue, const char *name)
{
    for (int pass = 0; pass < 2; pass++)
        for (const rs_catalogue_column *each = catalogue->columns; each < catalogue->columns + catalogue->n_columns;
             each++)
            if (pass == 0 ? strcmp(each->name, name) == 0 : rs_names_match(rs_span_of(each->name), name))
                return each;
    return NULL;
}

const char *recsys_catalogue_value(const recsys_catalogue *catalogue, const char *item_id, const char *column,
                                   int32_t k)
{
    const rs_catalogue_column *found = catalogue && column ? column_named(catalogue, column) : NULL;
    const int32_t row = found ? rs_ids_find(catalogue->item_ids, item_id) : -1;
    if (row < 0 || k < 0 || k >= rs_csr_row_length(&found->members, row))
        return NULL;
    return rs_ids_name(found->labels, found->members.columns[found->members.offsets[row] + k]);
}

recsys_status rs_catalogue_find_column(const recsys_catalogue *catalogue, const char *name,
                                       const rs_catalogue_column **out)
{
    const rs_catalogue_column *end = catalogue->columns + catalogue->n_columns;
    *out = column_named(catalogue, name);
    if (*out)
        return RECSYS_OK;
    rs_set_error("the catalogue has no column \"%.64s\"; besides the ids it has %d", name, catalogue->n_columns);
    for (const rs_catalogue_column *column = catalogue->columns; column < end; column++)
        rs_set_error("%s%s \"%s\"", recsys_last_error(), column == catalogue->columns ? ":" : ",", column->name);
    return RECSYS_ERROR_ARGUMENT;
}
