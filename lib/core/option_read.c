/* Checks options against a table and converts them. */
#include "core/option_table.h"
#include "core/text.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static recsys_status bad_value(const rs_option *row, const char *text, const char *expected)
{
    return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s: expected %s", row->name, text, expected);
}

static recsys_status bad_number(const rs_option *row, const char *text)
{
    const char *noun = row->type == RS_REAL ? "number" : "whole number";
    if (row->minimum <= -FLT_MAX)
        return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s: expected a finite %s", row->name, text, noun);
    return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s: expected a %s from %.10g to %.10g", row->name, text, noun,
                   row->minimum, row->maximum);
}

static bool is_auto(const rs_option *row, const char *text)
{
    return (row->takes_auto || (row->initial && strcmp(row->initial, "auto") == 0)) && rs_find_word("auto", text) == 0;
}

static recsys_status read_real(const rs_option *row, const char *text, double *out)
{
    char *end = NULL;
    const double value = rs_strtod(text, &end);
    if (is_auto(row, text))
        *out = NAN;
    else if (end != text && *end == '\0' && value >= row->minimum && value <= row->maximum)
        *out = value;
    else
        return bad_number(row, text);
    return RECSYS_OK;
}

/* Digits are read exactly; other spellings, such as 1e6, go through a double. */
static recsys_status read_integer(const rs_option *row, const char *text, void *field)
{
    double real = 0;
    RS_TRY(read_real(row, text, &real));
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (isnan(real))
        value = RS_AUTO;
    else if (errno == ERANGE || (*end != '\0' && (real != floor(real) || fabs(real) >= 0x1p63)))
        return bad_number(row, text);
    else if (*end != '\0')
        value = (int64_t)real;

    if (row->type == RS_INT32)
        *(int32_t *)field = (int32_t)value;
    else
        *(int64_t *)field = value;
    return RECSYS_OK;
}

static recsys_status read_boolean(const rs_option *row, const char *text, bool *out)
{
    const int32_t position = rs_find_word("false|true|0|1|no|yes", text);
    *out = position % 2 == 1;
    return position < 0 ? bad_value(row, text, "true or false") : RECSYS_OK;
}

static recsys_status read_choice(const rs_option *row, const char *text, int32_t *out)
{
    *out = rs_find_word(row->choices, text);
    return *out < 0 ? bad_value(row, text, row->choices) : RECSYS_OK;
}

static recsys_status read_text(const rs_option *row, const char *text, void *field)
{
    switch (row->type) {
    case RS_BOOLEAN:
        return read_boolean(row, text, field);
    case RS_INT32:
    case RS_INT64:
        return read_integer(row, text, field);
    case RS_REAL:
        return read_real(row, text, field);
    case RS_CHOICE:
        return read_choice(row, text, field);
    case RS_TEXT:
        *(const char **)field = text;
        return RECSYS_OK;
    case RS_HANDLE:
        break;
    }
    return rs_fail(RECSYS_ERROR_OPTION, "option %s=%.64s: expected a %s handle, not text", row->name, text,
                   row->choices);
}

static recsys_status read_handle(const rs_option *row, const rs_handle *handle, void *field)
{
    if (row->type != RS_HANDLE || strcmp(row->choices, handle->kind) != 0)
        return rs_fail(RECSYS_ERROR_OPTION, "option %s cannot be a %s here", row->name, handle->kind);
    memcpy(field, &handle->object, sizeof handle->object);
    return RECSYS_OK;
}

const rs_option *rs_option_named(const recsys_option_table *table, const char *name)
{
    for (const rs_option *row = table->rows; row < table->rows + table->n_rows; row++)
        if (strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

static recsys_status check_name(const recsys_option_table *table, const char *name)
{
    if (rs_option_named(table, name))
        return RECSYS_OK;
    rs_set_error("unknown option '%.64s': %s takes", name, table->call);
    for (int32_t k = 0; k < table->n_rows; k++)
        rs_set_error("%s%s %s", recsys_last_error(), k > 0 ? "," : "", table->rows[k].name);
    return RECSYS_ERROR_OPTION;
}

recsys_status rs_options_read(const recsys_options *options, const recsys_option_table *table, void *settings)
{
    for (int64_t k = 0; options && k < options->n_entries; k++)
        RS_TRY(check_name(table, options->entries[k].name));

    for (const rs_option *row = table->rows; row < table->rows + table->n_rows; row++) {
        const rs_option_entry *given = rs_options_find(options, row->name);
        const char *text = given ? given->text : row->initial;
        void *field = (char *)settings + row->offset;
        if (text)
            RS_TRY(read_text(row, text, field));
        else if (given)
            RS_TRY(read_handle(row, &given->handle, field));
    }
    return RECSYS_OK;
}

recsys_status rs_options_refuse(const recsys_options *options, const char *names, const char *context)
{
    for (int64_t k = 0; options && k < options->n_entries; k++)
        if (rs_find_word(names, options->entries[k].name) >= 0)
            return rs_fail(RECSYS_ERROR_OPTION, "option %s does not apply to %s", options->entries[k].name, context);
    return RECSYS_OK;
}
