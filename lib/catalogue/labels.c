#include "catalogue/labels.h"

#include "formats/input.h"

rs_span rs_trim(rs_span text, const char *characters)
{
    while (text.length > 0 && strchr(characters, text.bytes[text.length - 1]))
        text.length--;
    while (text.length > 0 && strchr(characters, text.bytes[0]))
        text = (rs_span){text.bytes + 1, text.length - 1};
    return text;
}

rs_span rs_open_list(rs_span text)
{
    const bool is_enclosed = text.length >= 2 && (text.bytes[0] == '[' || text.bytes[0] == '{') &&
                             text.bytes[text.length - 1] == text.bytes[0] + (']' - '[');
    return is_enclosed ? (rs_span){text.bytes + 1, text.length - 2} : text;
}

rs_span rs_take_part(rs_span *list, char separator)
{
    const char *end = memchr(list->bytes, separator, list->length);
    const size_t length = end ? (size_t)(end - list->bytes) : list->length;
    const rs_span part = rs_trim((rs_span){list->bytes, length}, " ");
    *list = (rs_span){list->bytes + length + (end != NULL), list->length - length - (end != NULL)};
    const bool is_quoted =
        part.length >= 2 && strchr("'\"", part.bytes[0]) && part.bytes[part.length - 1] == part.bytes[0];
    return is_quoted ? (rs_span){part.bytes + 1, part.length - 2} : part;
}

/* The bytes of the space or punctuation at `at`, or 0. In UTF-8, those of Latin-1 start with C2, typographers' with
 * E2 80, and those of Chinese and Japanese with E3 80. */
static size_t break_length(const unsigned char *at, size_t room)
{
    if (at[0] < 0x80)
        return !rs_is_letter((char)at[0]) && !rs_is_digit((char)at[0]);
    if (at[0] == 0xC2 && room >= 2)
        return 2;
    return (at[0] == 0xE2 || at[0] == 0xE3) && room >= 3 && at[1] == 0x80 ? 3 : 0;
}

rs_span rs_take_term(rs_span *text, char buffer[RS_MAX_ID_LENGTH])
{
    const unsigned char *bytes = (const unsigned char *)text->bytes;
    size_t length = 0;
    size_t at = 0;
    while (at < text->length) {
        const size_t gap = break_length(bytes + at, text->length - at);
        if (gap && length > 0)
            break;
        const bool is_latin_capital = at > 0 && bytes[at - 1] == 0xC3 && bytes[at] < 0x9F;
        if (!gap)
            buffer[length++] = (char)(bytes[at] < 0x80 || is_latin_capital ? bytes[at] | 0x20 : bytes[at]);
        at += gap ? gap : 1;
    }
    *text = (rs_span){text->bytes + at, text->length - at};
    return (rs_span){buffer, length};
}

int rs_flag_value(rs_span text)
{
    const int32_t position = rs_find_span("0|1|0.0|1.0|false|true|no|yes", text);
    return position < 0 ? -1 : position % 2;
}

recsys_status rs_pairs_to_rows(rs_triplets *pairs, int32_t n_rows, int32_t n_columns, rs_csr *out)
{
    double *no_times = NULL;
    *out = (rs_csr){.n_rows = n_rows, .n_columns = n_columns};
    RS_TRY(rs_triplets_reserve(pairs, 1));
    RS_TRY(rs_group_by_row(pairs, 1, out, &no_times));
    RS_TRY(rs_sort_rows(out, NULL, 1));
    rs_merge_repeats(out, NULL, RS_KEEP_LAST, &(rs_cell){0});
    return RECSYS_OK;
}

recsys_status rs_add_parts(const rs_csr *members, const rs_csr *parts, int32_t n, const int32_t *rows,
                           rs_triplets *pairs)
{
    for (int32_t item = 0; item < n; item++) {
        const int32_t row = rows ? rows[item] : item;
        if (row < 0)
            continue;
        for (int64_t k = members->offsets[row]; k < members->offsets[row + 1]; k++) {
            const int32_t label = members->columns[k];
            for (int64_t part = parts->offsets[label]; part < parts->offsets[label + 1]; part++)
                RS_TRY(rs_triplets_add(pairs, item, parts->columns[part], 1));
        }
    }
    return RECSYS_OK;
}
