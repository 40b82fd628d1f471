/* "name=value name='a value'" to options. */
#include "core/options.h"
#include "core/text.h"

#include <string.h>

#define SPACE " \t\r\n\f\v"

enum { MAX_TEXT = 1 << 20 };

/* Unquotes, in place, the value that starts at *cursor, and moves the cursor past its closing quote. */
static recsys_status cut_quoted_value(const char *name, char **cursor)
{
    const char quote = **cursor;
    char *to = *cursor;
    char *from = to + 1;
    for (; *from != quote || from[1] == quote; from += *from == quote ? 2 : 1) {
        if (*from == '\0')
            return rs_fail(RECSYS_ERROR_OPTION, "option '%.64s' has no closing %c", name, quote);
        *to++ = *from;
    }
    if (from[1] != '\0' && !strchr(SPACE, from[1]))
        return rs_fail(RECSYS_ERROR_OPTION, "option '%.64s' has text after its closing %c", name, quote);
    *to = '\0';
    *cursor = from + 1;
    return RECSYS_OK;
}

/* Ends the value that starts at *cursor with a NUL, and moves the cursor past it. */
static recsys_status cut_value(const char *name, char **cursor)
{
    if (**cursor == '"' || **cursor == '\'')
        return cut_quoted_value(name, cursor);
    const size_t length = strcspn(*cursor, SPACE);
    if (length == 0)
        return rs_fail(RECSYS_ERROR_OPTION, "option '%.64s' has no value after its '='", name);
    *cursor += length;
    if (**cursor != '\0')
        *(*cursor)++ = '\0';
    return RECSYS_OK;
}

static recsys_status parse_pairs(char *cursor, recsys_options *options)
{
    for (cursor += strspn(cursor, SPACE); *cursor != '\0'; cursor += strspn(cursor, SPACE)) {
        char *name = cursor;
        const size_t length = strcspn(name, "=" SPACE);
        if (length == 0 || name[length] != '=')
            return rs_fail(RECSYS_ERROR_OPTION, "expected name=value, with no space around '=', at '%.64s'", name);
        name[length] = '\0';
        const char *value = cursor = name + length + 1;
        RS_TRY(cut_value(name, &cursor));
        RS_TRY(recsys_options_set(options, name, value));
    }
    return RECSYS_OK;
}

recsys_status recsys_options_parse(const char *text, recsys_options **out)
{
    RS_REQUIRE(text);
    RS_REQUIRE(out);
    if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
        return rs_fail(RECSYS_ERROR_LIMIT, "the options are longer than the limit of %d bytes", MAX_TEXT);

    recsys_options *options = NULL;
    RS_TRY(recsys_options_copy(NULL, &options));
    char *scratch = rs_copy_text(text);
    const recsys_status status = scratch ? parse_pairs(scratch, options) : RECSYS_ERROR_MEMORY;
    rs_free(scratch);
    if (status == RECSYS_OK)
        *out = options;
    else
        recsys_options_free(options);
    return status;
}
