/* Settings back to text, for a model to record. */
#include "core/option_table.h"
#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static recsys_status append_integer(rs_text *text, const rs_option *row, int64_t value)
{
    return (double)value < row->minimum ? RECSYS_OK : rs_text_append(text, "%s=%" PRId64 " ", row->name, value);
}

static recsys_status append_real(rs_text *text, const rs_option *row, double value)
{
    char digits[RS_NUMBER_SIZE];
    rs_format_number(value, digits);
    return isnan(value) ? RECSYS_OK : rs_text_append(text, "%s=%s ", row->name, digits);
}

static recsys_status append_choice(rs_text *text, const rs_option *row, int32_t position)
{
    const char *choice = row->choices;
    for (int32_t k = 0; k < position; k++)
        choice += strcspn(choice, "|") + 1;
    return position < 0 ? RECSYS_OK : rs_text_append(text, "%s=%.*s ", row->name, (int)strcspn(choice, "|"), choice);
}

static recsys_status append_quoted(rs_text *text, const rs_option *row, const char *value)
{
    if (!value)
        return RECSYS_OK;
    RS_TRY(rs_text_append(text, "%s=\"", row->name));
    for (const char *quote = strchr(value, '"'); quote; value = quote + 1, quote = strchr(value, '"'))
        RS_TRY(rs_text_append(text, "%.*s\"\"", (int)(quote - value), value));
    return rs_text_append(text, "%s\" ", value);
}

static recsys_status append_option(rs_text *text, const rs_option *row, const void *field)
{
    switch (row->type) {
    case RS_BOOLEAN:
        return rs_text_append(text, "%s=%s ", row->name, *(const bool *)field ? "true" : "false");
    case RS_INT32:
        return append_integer(text, row, *(const int32_t *)field);
    case RS_INT64:
        return append_integer(text, row, *(const int64_t *)field);
    case RS_REAL:
        return append_real(text, row, *(const double *)field);
    case RS_CHOICE:
        return append_choice(text, row, *(const int32_t *)field);
    case RS_TEXT:
        return append_quoted(text, row, *(const char *const *)field);
    case RS_HANDLE:
        break;
    }
    return RECSYS_OK;
}

recsys_status rs_options_describe(const recsys_option_table *table, const void *settings, const char *omitted,
                                  char **out)
{
    rs_text text = {0};
    recsys_status status = rs_text_append(&text, "%s", "");
    for (const rs_option *row = table->rows; status == RECSYS_OK && row < table->rows + table->n_rows; row++)
        if (!row->is_transient && (!omitted || rs_find_word(omitted, row->name) < 0))
            status = append_option(&text, row, (const char *)settings + row->offset);
    if (status != RECSYS_OK) {
        rs_free(text.bytes);
        return status;
    }
    if (text.length > 0)
        text.bytes[text.length - 1] = '\0';
    *out = text.bytes;
    return RECSYS_OK;
}
