/* A catalogue's features: each label of a column stands for some, and an item has those of its labels. */
#include "catalogue/catalogue.h"
#include "catalogue/labels.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_BINS = 10 };

typedef struct {
    const rs_catalogue_column *column;
    rs_ids *names;
    bool is_closed; /* the names are known, and no other is a feature */
    double edges[MAX_BINS];
    int32_t n_edges;
    int32_t label;
    rs_triplets of_labels, of_items;
    rs_csr by_label;
} finder;

/* Gives the present label the feature that is called by the column, `sign` and `text`. */
static recsys_status add_feature(finder *state, const char *sign, rs_span text)
{
    char name[RS_MAX_ID_LENGTH + 1];
    rs_format(name, sizeof name, "%s%s%.*s", state->column->name, sign, (int)text.length, text.bytes);
    int32_t feature = rs_ids_find(state->names, name);
    if (feature < 0 && !state->is_closed)
        RS_TRY(rs_ids_add(state->names, rs_span_of(name), &feature));
    return feature < 0 ? RECSYS_OK : rs_triplets_add(&state->of_labels, state->label, feature, 1);
}

static recsys_status add_bin(finder *state, double number)
{
    int32_t bin = state->n_edges - 1;
    while (bin > 0 && number < state->edges[bin])
        bin--;
    char edge[RS_NUMBER_SIZE];
    return add_feature(state, ">=", (rs_span){edge, (size_t)(rs_print_number(edge, state->edges[bin], false) - edge)});
}

static recsys_status add_words(finder *state, rs_span text)
{
    char buffer[RS_MAX_ID_LENGTH];
    for (rs_span word = rs_take_term(&text, buffer); word.length > 0; word = rs_take_term(&text, buffer))
        RS_TRY(add_feature(state, "~", word));
    return RECSYS_OK;
}

/* A few new items may not show their column's kind, so each reading is tried until one gives known features. */
static recsys_status add_known(finder *state, rs_span text)
{
    const int64_t before = state->of_labels.count;
    RS_TRY(add_feature(state, "=", text));
    if (state->of_labels.count == before && rs_flag_value(text) == 1)
        RS_TRY(add_feature(state, "=", rs_span_of("yes")));
    for (const char *separator = "|;,"; *separator && state->of_labels.count == before; separator++)
        for (rs_span list = rs_open_list(text); list.length > 0;)
            RS_TRY(add_feature(state, "=", rs_take_part(&list, *separator)));
    return state->of_labels.count == before ? add_words(state, text) : RECSYS_OK;
}

static int compare_numbers(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

/* The edges are quantiles. There are at most sqrt(n) of them, so that items share bins in a small catalogue too. */
static recsys_status choose_edges(finder *state)
{
    const rs_csr *members = &state->column->members;
    double *sorted = NULL;
    int64_t n = 0;
    RS_TRY(RS_ALLOC(sorted, rs_csr_n_entries(members)));
    for (int64_t k = 0; k < rs_csr_n_entries(members); k++) {
        sorted[n] = state->column->numbers[members->columns[k]];
        n += !isnan(sorted[n]);
    }
    qsort(sorted, (size_t)n, sizeof *sorted, compare_numbers);
    const int64_t n_bins = rs_min((int64_t)sqrt((double)n), MAX_BINS);
    for (int64_t bin = 0, at = 0; bin < n_bins; bin++) {
        at = rs_max(at, bin * n / n_bins);
        while (at < n && bin > 0 && sorted[at] == state->edges[state->n_edges - 1])
            at++;
        if (at < n)
            state->edges[state->n_edges++] = sorted[at];
    }
    rs_free(sorted);
    return RECSYS_OK;
}

static void recall_edges(finder *state)
{
    const size_t length = strlen(state->column->name);
    for (int32_t feature = 0; feature < rs_ids_count(state->names) && state->n_edges < MAX_BINS; feature++) {
        const char *name = rs_ids_name(state->names, feature);
        if (strncmp(name, state->column->name, length) == 0 && strncmp(name + length, ">=", 2) == 0)
            state->edges[state->n_edges++] = rs_strtod(name + length + 2, NULL);
    }
    qsort(state->edges, (size_t)state->n_edges, sizeof *state->edges, compare_numbers);
}

static recsys_status add_column(finder *state, int32_t n_items, const int32_t *rows)
{
    const rs_catalogue_column *column = state->column;
    const int32_t n_labels = column->members.n_columns;
    state->n_edges = 0;
    if (state->is_closed && column->numbers)
        recall_edges(state);
    else if (column->kind == RS_NUMBERS && column->numbers)
        RS_TRY(choose_edges(state));
    bool are_flags = true;
    for (int32_t label = 0; label < n_labels && are_flags; label++)
        are_flags = rs_flag_value(rs_label_text(column, label)) >= 0;

    for (state->label = 0; state->label < n_labels; state->label++) {
        const rs_span text = rs_label_text(column, state->label);
        if (state->n_edges > 0 && !isnan(column->numbers[state->label]))
            RS_TRY(add_bin(state, column->numbers[state->label]));
        else if (state->is_closed)
            RS_TRY(add_known(state, text));
        else if (column->kind == RS_WORDS)
            RS_TRY(add_words(state, text));
        else if (!are_flags || rs_flag_value(text) == 1)
            RS_TRY(add_feature(state, "=", are_flags ? rs_span_of("yes") : text));
    }
    RS_TRY(rs_pairs_to_rows(&state->of_labels, n_labels, rs_ids_count(state->names), &state->by_label));
    return rs_add_parts(&column->members, &state->by_label, n_items, rows, &state->of_items);
}

recsys_status rs_catalogue_features(const recsys_catalogue *catalogue, rs_axis items, const rs_ids *known,
                                    rs_features *out)
{
    *out = (rs_features){.names = rs_ids_retain(known)};
    if (!known)
        RS_TRY(rs_ids_new(&out->names));
    int32_t *rows = NULL;
    RS_TRY(rs_catalogue_match(catalogue, items, &rows));
    finder state = {.names = out->names, .is_closed = known != NULL};
    recsys_status status = RECSYS_OK;
    for (int32_t k = 0; k < catalogue->n_columns && status == RECSYS_OK; k++) {
        state.column = &catalogue->columns[k];
        status = add_column(&state, items.count, rows);
        rs_triplets_free(&state.of_labels);
        rs_csr_free(&state.by_label);
    }
    if (status == RECSYS_OK)
        status = rs_pairs_to_rows(&state.of_items, items.count, rs_ids_count(out->names), &out->matrix);
    rs_triplets_free(&state.of_items);
    rs_free(rows);
    return status;
}
