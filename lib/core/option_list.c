/* The public view of an option table. */
#include "core/option_table.h"

#include <math.h>

int32_t recsys_option_count(const recsys_option_table *table)
{
    return table ? table->n_rows : 0;
}

/* Out of range, a row whose every field is NULL. */
static const rs_option *row_at(const recsys_option_table *table, int32_t index)
{
    static const rs_option none = {0};
    return index >= 0 && index < recsys_option_count(table) ? &table->rows[index] : &none;
}

const char *recsys_option_name(const recsys_option_table *table, int32_t index)
{
    return row_at(table, index)->name;
}

const char *recsys_option_type(const recsys_option_table *table, int32_t index)
{
    static const char *const names[] = {
        [RS_BOOLEAN] = "boolean", [RS_INT32] = "integer", [RS_INT64] = "integer", [RS_REAL] = "real",
        [RS_CHOICE] = "choice",   [RS_TEXT] = "text",     [RS_HANDLE] = "handle",
    };
    const rs_option *row = row_at(table, index);
    return row->name ? names[row->type] : NULL;
}

const char *recsys_option_default(const recsys_option_table *table, int32_t index)
{
    return row_at(table, index)->initial;
}

const char *recsys_option_choices(const recsys_option_table *table, int32_t index)
{
    const rs_option *row = row_at(table, index);
    return row->type == RS_CHOICE ? row->choices : NULL;
}

double recsys_option_minimum(const recsys_option_table *table, int32_t index)
{
    const rs_option *row = row_at(table, index);
    return rs_option_is_number(row) ? row->minimum : NAN;
}

double recsys_option_maximum(const recsys_option_table *table, int32_t index)
{
    const rs_option *row = row_at(table, index);
    return rs_option_is_number(row) ? row->maximum : NAN;
}

const char *recsys_option_help(const recsys_option_table *table, int32_t index)
{
    return row_at(table, index)->help;
}
