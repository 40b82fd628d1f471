#include "formats/record.h"

#include <endian.h>

static const uint64_t EACH_BYTE = 0x0101010101010101U;

/* The high bit of the lowest byte of `word` that is under `bound`, and perhaps of later bytes. */
static inline uint64_t bytes_under(uint64_t word, uint64_t bound)
{
    return (word - EACH_BYTE * bound) & ~word & EACH_BYTE * 0x80;
}

/* The first byte that is `wanted` or a control character up to CR. Eight bytes are tested at once. */
static inline const char *find_byte(const char *at, char wanted)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        const uint64_t hits = bytes_under(word ^ EACH_BYTE * (unsigned char)wanted, 1) | bytes_under(word, '\r' + 1);
        if (hits)
            return at + __builtin_ctzll(hits) / 8;
    }
}

static inline bool ends_field(const char *at, rs_span separator)
{
    if (*at == separator.bytes[0])
        return separator.length == 1 || memcmp(at, separator.bytes, separator.length) == 0;
    return rs_is_line_end(*at) || (*at == '\t' && separator.bytes[0] == ' ');
}

static inline const char *find_field_end(const char *at, rs_span separator)
{
    at = find_byte(at, separator.bytes[0]);
    while (!ends_field(at, separator))
        at = find_byte(at + 1, separator.bytes[0]);
    return at;
}

static inline const char *skip_blanks(const char *at, rs_span separator)
{
    while ((unsigned char)*at <= ' ' && (*at == ' ' || (*at == '\t' && separator.bytes[0] != '\t')))
        at++;
    return at;
}

static inline rs_span trimmed(const char *start, const char *end)
{
    while (end > start && (unsigned char)end[-1] <= ' ' && rs_is_blank(end[-1]))
        end--;
    return (rs_span){start, (size_t)(end - start)};
}

/* Takes the quoted field at `open`, and returns its end. Text may follow the closing quote, but not in a field of
 * several lines: there it shows that a stray quote has swallowed rows. */
static const char *take_quoted(const rs_input *input, rs_span separator, const char *open, bool is_one_line,
                               rs_record *record, rs_span *field)
{
    const bool is_near_end = !is_one_line && input->end - open <= RS_MAX_QUOTED;
    const char *limit = is_near_end ? input->end : open + RS_MAX_QUOTED;
    const char *close = NULL;
    int64_t n_line_ends = 0;
    bool has_quotes = false;
    for (const char *at = open + 1; at < limit && !close && !(is_one_line && n_line_ends > 0); at++) {
        at = find_byte(at, '"');
        if (*at != '"')
            n_line_ends += rs_count_line_ends(at, at + 1);
        else if (*++at == '"')
            has_quotes = true;
        else
            close = at - 1;
    }
    const char *end = close ? find_field_end(close + 1, separator) : NULL;
    const bool has_tail = close && trimmed(close + 1, end).length > 0;
    if (!close || (has_tail && n_line_ends > 0)) {
        record->state = !close && is_near_end && !input->is_last ? RS_RECORD_CUT : RS_RECORD_UNCLOSED;
        *field = trimmed(open, rs_line_end(open));
        return rs_line_end(open);
    }
    record->n_lines += n_line_ends;
    const bool is_raw = has_tail || has_quotes || n_line_ends > 0 || open[1] == '\'';
    *field = is_raw ? trimmed(open, end) : (rs_span){open + 1, (size_t)(close - open - 1)};
    return end;
}

void rs_record_split(const rs_input *input, rs_span separator, const char *at, bool is_one_line, rs_record *record)
{
    int32_t n_fields = 0;
    int32_t n_filled = 0;
    record->state = RS_RECORD_WHOLE;
    record->n_lines = 1;
    for (;; at += separator.length) {
        const char *start = skip_blanks(at, separator);
        rs_span *field = &record->fields[rs_min(n_fields++, RS_MAX_COLUMNS)];
        if (*start == input->quote) {
            at = take_quoted(input, separator, start, is_one_line, record, field);
        } else {
            at = find_field_end(start, separator);
            *field = trimmed(start, at);
        }
        if (field->length > 0)
            n_filled = n_fields;
        if (rs_is_line_end(*at))
            break;
    }
    record->n_fields = separator.bytes[0] == ' ' ? n_filled : n_fields;
    record->n_filled = n_filled;
    record->next = rs_past_line_end(at);
}

/* The first line must be such a row, and most of all. A comma before a space is prose. */
bool rs_record_hides_rows(rs_span separator, const char *at, const rs_record *record)
{
    int64_t n_rows = 0;
    for (; at < record->next; at = rs_past_line_end(at)) {
        int32_t n_fields = 1;
        for (; !rs_is_line_end(*(at = find_field_end(at, separator))); at += separator.length)
            n_fields += at[0] != ',' || at[1] != ' ';
        n_rows += n_fields == record->n_fields;
        if (n_rows == 0)
            return false;
    }
    return 2 * n_rows > record->n_lines;
}

bool rs_is_na(rs_span field, const rs_record *record)
{
    static const char words[][10] = {"NA",  "N/A", "n/a",  "#N/A", "<NA>",   "NULL",     "null",
                                     "NaN", "nan", "None", "\\N",  "(null)", "undefined"};
    bool found = false;
    for (int32_t k = 0; k < RS_COUNT(words) && !found && field.length < sizeof *words; k++)
        found = words[k][0] == field.bytes[0] && rs_spans_equal(field, rs_span_of(words[k]));
    for (int32_t k = 0; found && record && field.bytes[field.length] == '"' && k < record->n_filled; k++) {
        const rs_span other = rs_record_field(record, k);
        found = other.length == 0 || other.bytes[0] == '"' || other.bytes[other.length] == '"';
    }
    return found;
}

bool rs_is_formula(rs_span text)
{
    size_t at = 0;
    while (at < text.length && (text.bytes[at] == '\'' || text.bytes[at] == ' '))
        at++;
    return at < text.length && strchr("=+-@\t", text.bytes[at]);
}

rs_span rs_field_text(rs_span field, char quote, char buffer[RS_MAX_ID_LENGTH + 1])
{
    if (!rs_field_is_raw(field, quote))
        return field;
    const rs_span inside = {field.bytes + 1, field.length - 1};
    const bool is_guarded = inside.length > 0 && inside.bytes[0] == '\'' && rs_is_formula(inside);
    size_t length = 0;
    bool is_quoted = true;
    for (size_t at = is_guarded; at < inside.length && length <= RS_MAX_ID_LENGTH; at++) {
        if (is_quoted && inside.bytes[at] == '"') {
            is_quoted = at + 1 < inside.length && inside.bytes[at + 1] == '"';
            if (!is_quoted)
                continue;
            at++;
        }
        buffer[length++] = inside.bytes[at];
    }
    return (rs_span){buffer, length};
}
