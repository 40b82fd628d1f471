/* Finding a delimited file's separator. */
#include "formats/layout.h"

#include <inttypes.h>

enum { TAB, COLONS, SEMICOLON, COMMA, BAR, SPACE, N_SEPARATORS, MAX_SEPARATOR = 8 };

static const char *const separators[] = {"\t", "::", ";", ",", "|", " "};
static const char separator_names[] = "tab|::|semicolon|comma|bar|space";
#define EITHER_SEPARATOR "the separator could be \"%s\" or \"%s\"; set separator"

/* How the sample splits under one separator. */
typedef struct {
    int32_t n_split, width, n_usual;
    bool has_named_header;
    bool is_punctuation; /* a comma with a space after it */
} trial;

static recsys_status read_given(const char *given, rs_span *out)
{
    const int32_t position = strcmp(given, "\\t") == 0 ? TAB : rs_find_word(separator_names, given);
    const rs_span separator = rs_span_of(position < 0 ? given : separators[position]);
    const bool has_blank = separator.length > 1 && strpbrk(separator.bytes, " \t");
    if (separator.length == 0 || separator.length > MAX_SEPARATOR || strpbrk(separator.bytes, "\"\r\n") || has_blank)
        return rs_fail(RECSYS_ERROR_OPTION,
                       "option separator=%.64s: expected comma, semicolon, tab, space, or up to 8 bytes without a "
                       "blank, a quote or a line end",
                       given);
    *out = separator;
    return RECSYS_OK;
}

recsys_status rs_basket_separator(const rs_input *input, const char *given, rs_span *separator)
{
    int64_t counts[256] = {0};
    for (const char *at = input->next; at < input->end; at++)
        counts[(unsigned char)*at]++;
    const char *best = " ";
    counts[' '] = counts[':'] = 0;
    for (int32_t k = 0; k < SPACE; k++)
        best = counts[(int)*separators[k]] > counts[(int)*best] ? separators[k] : best;
    return read_given(given ? given : best, separator);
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

/* A comma or a tab splits rows like "1 2 3,5" and "1 2<tab>5" too, but wrongly. Where the first two words have no
 * digits, as in "Ann Lee<tab>5" or "Old Shop 3,5", they may be parts of one id. */
static recsys_status weigh_blanks(rs_sample *sample, int32_t *best)
{
    rs_sample_take(sample, rs_span_of(separators[SPACE]));
    const rs_profile *words = sample->profiles;
    rs_sample_profile(sample, 0, (int32_t)rs_min(rs_max(sample->width, 3), RS_MAX_COLUMNS));
    if (!rs_mostly(&words[2], words[2].numbers) || words[2].filled < words[0].filled / 2 ||
        (*best == COMMA && words[2].styles[RS_NUMBER_COMMA] + words[2].styles[RS_NUMBER_AMBIGUOUS] == 0))
        return RECSYS_OK;
    if (rs_mostly(&words[0], words[0].with_digits) && rs_mostly(&words[1], words[1].with_digits))
        *best = SPACE;
    return *best == COMMA ? rs_refuse(EITHER_SEPARATOR, ",", " ") : RECSYS_OK;
}

/* Among the separators that split enough rows, one that gives a header wins. Otherwise spaces, which occur inside
 * fields, come last, and tabs, which hardly do, come first. */
static recsys_status choose(rs_sample *sample, const trial trials[N_SEPARATORS], int32_t *best)
{
    int32_t most = 0;
    for (int32_t k = 0; k < N_SEPARATORS; k++)
        most = (int32_t)rs_max(most, trials[k].n_split);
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
        return rs_refuse(EITHER_SEPARATOR, separators[*best], separators[tied]);
    const bool is_in_doubt =
        (*best == COMMA || *best == TAB) && trials[SPACE].width > trials[*best].width && !trials[*best].is_punctuation;
    return is_in_doubt ? weigh_blanks(sample, best) : RECSYS_OK;
}

static recsys_status find_best(rs_sample *sample)
{
    trial trials[N_SEPARATORS];
    for (int32_t k = 0; k < N_SEPARATORS; k++) {
        rs_sample_take(sample, rs_span_of(separators[k]));
        trials[k] = (trial){sample->n_split, sample->width, sample->n_usual};
        const rs_span line = sample->n_split > 0 ? rs_sample_line(sample, sample->count - 1) : rs_span_of("");
        trials[k].is_punctuation = k == COMMA && memmem(line.bytes, line.length, ", ", 2);
        trials[k].has_named_header = sample->n_split > 0 && rs_find_named_header(sample) != RS_NO_HEADER;
    }
    int32_t best = SPACE;
    RS_TRY(choose(sample, trials, &best));
    sample->separator = rs_span_of(separators[best]);
    return RECSYS_OK;
}

recsys_status rs_find_separator(rs_sample *sample)
{
    const char *given = sample->settings->separator;
    RS_TRY(given ? read_given(given, &sample->separator) : find_best(sample));
    rs_sample_take(sample, sample->separator);
    if (sample->n_split > 0)
        return RECSYS_OK;
    if (sample->n_rows == 0)
        return rs_refuse("the file has no entries");
    const int32_t first = sample->count - sample->n_rows;
    return rs_refuse("line %" PRId64 ": " RS_SPAN " is one column, and two are needed; set separator",
                     sample->records[first].line, RS_SHOW(rs_sample_line(sample, first)));
}
