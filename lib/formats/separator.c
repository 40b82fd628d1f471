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

/* Positive if the first fits the sample better: rows of one width, and then more columns. */
static int32_t compare(const trial *first, const trial *second)
{
    const int32_t margin = (first->n_usual + second->n_usual) / 20;
    const int32_t lead = first->n_usual - second->n_usual;
    return lead > margin || lead < -margin ? lead : first->width - second->width;
}

/* Whether the rows are like "1 2 3,5" or "1 2<tab>5", where a comma or a tab splits them too, but wrongly. */
static bool blanks_fit_better(rs_sample *sample, int32_t rival)
{
    rs_sample_take(sample, rs_span_of(separators[SPACE]));
    int32_t n_fitting = 0;
    for (int32_t index = 0; index < sample->count; index++) {
        const rs_record *record = rs_sample_record(sample, index);
        rs_profile numbers[3] = {0};
        for (int32_t column = 0; column < 3; column++)
            rs_profile_add(&numbers[column], rs_record_field(record, column));
        if (sample->records[index].is_comment || !numbers[2].numbers)
            continue;
        const size_t id_bytes = (size_t)(record->fields[2].bytes - sample->records[index].start);
        n_fitting += rival == COMMA ? !memchr(sample->records[index].start, ',', id_bytes)
                                    : numbers[0].numbers && numbers[1].numbers;
    }
    return 10 * n_fitting >= 9 * sample->n_rows;
}

/* Spaces occur inside fields, so they come last; tabs hardly do, so they come first. */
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
        return rs_fail(RECSYS_ERROR_FORMAT, "the separator could be \"%s\" or \"%s\"; set separator", separators[*best],
                       separators[tied]);
    if ((*best == COMMA || *best == TAB) && trials[SPACE].width > trials[*best].width &&
        blanks_fit_better(sample, *best))
        *best = SPACE;
    return RECSYS_OK;
}

static recsys_status take_best(rs_sample *sample)
{
    trial trials[N_SEPARATORS];
    for (int32_t k = 0; k < N_SEPARATORS; k++) {
        rs_sample_take(sample, rs_span_of(separators[k]));
        trials[k] = (trial){sample->n_split, sample->width, sample->n_usual};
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
