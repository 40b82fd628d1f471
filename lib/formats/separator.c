/* Finding a delimited file's separator. */
#include "formats/layout.h"

#include <inttypes.h>

enum { TAB, COLONS, SEMICOLON, COMMA, BAR, SPACE, N_SEPARATORS, MAX_SEPARATOR = 8 };

static const char *const separators[] = {"\t", "::", ";", ",", "|", " "};
static const char separator_names[] = "tab|::|semicolon|comma|bar|space";

/* How the sample splits under one separator. */
typedef struct {
    int32_t n_split, width, n_usual;
    bool has_named_header;
    bool is_punctuation; /* a comma with a space after it */
} trial;

static recsys_status take_given(rs_sample *sample, const char *given)
{
    const int32_t position = strcmp(given, "\\t") == 0 ? TAB : rs_find_word(separator_names, given);
    const rs_span separator = rs_span_of(position < 0 ? given : separators[position]);
    const bool has_blank = separator.length > 1 && strpbrk(separator.bytes, " \t");
    if (separator.length == 0 || separator.length > MAX_SEPARATOR || strpbrk(separator.bytes, "\"\r\n") || has_blank)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option separator=%.64s: expected comma, semicolon, tab, space, or up to 8 "
                       "bytes without a blank, a quote or a line end",
                       given);
    rs_sample_take(sample, separator);
    return RECSYS_OK;
}

/* Positive if the first fits the sample better: rows of one width, then more columns, then not being punctuation. */
static int32_t compare(const trial *first, const trial *second)
{
    const int32_t margin = (first->n_usual + second->n_usual) / 20;
    const int32_t lead = first->n_usual - second->n_usual;
    if (lead > margin || lead < -margin)
        return lead;
    return first->width != second->width ? first->width - second->width
                                         : second->is_punctuation - first->is_punctuation;
}

static recsys_status fail_between(int32_t first, int32_t second)
{
    return rs_fail(RECSYS_ERROR_FORMAT, "the separator could be \"%s\" or \"%s\"; set separator", separators[first],
                   separators[second]);
}

/* A comma or a tab splits rows like "1 2 3,5" and "1 2<tab>5" too, but wrongly. Where the first two words have no
 * digits, as in "Ann Lee<tab>5" or "Old Shop 3,5", they may be parts of one id. */
static recsys_status weigh_blanks(rs_sample *sample, int32_t *best)
{
    rs_sample_take(sample, rs_span_of(separators[SPACE]));
    int32_t n_fitting = 0;
    int32_t n_sure = 0;
    for (int32_t index = sample->count - sample->n_rows; index < sample->count; index++) {
        const rs_record *record = rs_sample_record(sample, index);
        rs_profile words[3] = {0};
        for (int32_t column = 0; column < 3; column++)
            rs_profile_add(&words[column], rs_record_field(record, column));
        const char *start = sample->records[index].start;
        if (!words[2].numbers || (*best == COMMA && memchr(start, ',', (size_t)(record->fields[2].bytes - start))))
            continue;
        n_fitting++;
        n_sure += words[0].with_digits && words[1].with_digits;
    }
    if (10 * n_sure >= 9 * sample->n_rows)
        *best = SPACE;
    return *best == COMMA && 10 * n_fitting >= 9 * sample->n_rows ? fail_between(COMMA, SPACE) : RECSYS_OK;
}

/* Among the separators that split enough rows, one that gives a header wins. Otherwise spaces, which occur inside
 * fields, come last, and tabs, which hardly do, come first. */
static recsys_status choose(rs_sample *sample, const trial trials[N_SEPARATORS], int32_t *best)
{
    int32_t most = 0;
    for (int32_t k = 0; k < N_SEPARATORS; k++)
        most = (int32_t)rs_max(most, trials[k].n_split);
    *best = SPACE;
    int32_t tied = -1;
    for (int32_t k = 0; k < N_SEPARATORS; k++) {
        if (2 * trials[k].n_split <= most)
            continue;
        if (trials[k].has_named_header) {
            *best = k;
            return RECSYS_OK;
        }
        if (k == SPACE || *best == TAB)
            continue;
        const int32_t lead = *best == SPACE ? 1 : compare(&trials[k], &trials[*best]);
        if (lead >= 0)
            tied = lead == 0 ? k : -1;
        *best = lead > 0 ? k : *best;
    }
    if (tied >= 0)
        return fail_between(*best, tied);
    const bool is_in_doubt = (*best == COMMA || *best == TAB) && trials[SPACE].width > trials[*best].width;
    return is_in_doubt ? weigh_blanks(sample, best) : RECSYS_OK;
}

static bool has_prose_comma(const rs_sample *sample)
{
    const rs_span line = rs_sample_line(sample, sample->count - 1);
    return memmem(line.bytes, line.length, ", ", 2) != NULL;
}

static recsys_status take_best(rs_sample *sample)
{
    trial trials[N_SEPARATORS];
    for (int32_t k = 0; k < N_SEPARATORS; k++) {
        rs_sample_take(sample, rs_span_of(separators[k]));
        trials[k] = (trial){sample->n_split, sample->width, sample->n_usual};
        trials[k].is_punctuation = k == COMMA && sample->n_split > 0 && has_prose_comma(sample);
        trials[k].has_named_header = sample->n_split > 0 && rs_find_named_header(sample) != RS_NO_HEADER;
    }
    int32_t best = SPACE;
    RS_TRY(choose(sample, trials, &best));
    rs_sample_take(sample, rs_span_of(separators[best]));
    return RECSYS_OK;
}

recsys_status rs_find_separator(rs_sample *sample)
{
    const char *given = sample->settings->separator;
    RS_TRY(given ? take_given(sample, given) : take_best(sample));
    if (sample->n_split > 0)
        return RECSYS_OK;
    if (sample->n_rows == 0)
        return rs_fail(RECSYS_ERROR_FORMAT, "the file has no entries");
    const int32_t first = sample->count - sample->n_rows;
    return rs_fail(RECSYS_ERROR_FORMAT,
                   "line %" PRId64 ": " RS_SPAN " is one column, and a user and an item need two; "
                   "set separator",
                   sample->records[first].line, RS_SHOW(rs_sample_line(sample, first)));
}
