/* Filters, caps and boosts from a catalogue's columns. */
#include "catalogue/catalogue.h"
#include "predict/filter.h"
#include "predict/lookup.h"
#include "predict/predictor.h"

#include <recsys/query.h>

static recsys_status find_column(const recsys_catalogue *catalogue, const char *column, bool needs_numbers,
                                 const rs_catalogue_column **out)
{
    RS_REQUIRE(catalogue);
    RS_REQUIRE(column);
    RS_TRY(rs_catalogue_find_column(catalogue, column, out));
    if (needs_numbers && !(*out)->numbers)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the catalogue's column \"%s\" does not hold numbers", (*out)->name);
    return RECSYS_OK;
}

/* The filter keeps the match, so that the next rule from this catalogue allocates nothing. */
static recsys_status match_rows(recsys_filter *filter, const recsys_catalogue *catalogue)
{
    RS_REQUIRE(filter);
    if (!filter->knows_items)
        return rs_fail(RECSYS_ERROR_ARGUMENT,
                       "the filter does not know its items' ids: make it with recsys_filter_for_items");
    if (filter->catalogue == catalogue)
        return RECSYS_OK;
    int32_t *rows = NULL;
    RS_TRY(rs_catalogue_match(catalogue, (rs_axis){filter->n_items, filter->ids}, &rows));
    rs_retain(&catalogue->references);
    recsys_catalogue_free(filter->catalogue);
    rs_free(filter->rows);
    filter->catalogue = (recsys_catalogue *)catalogue;
    filter->rows = rows;
    return RECSYS_OK;
}

/* Keeps the items that have the label `wanted` or, if that is -1, a number from `low` to `high`. */
static void keep_matching(recsys_filter *filter, const rs_catalogue_column *column, int32_t wanted, double low,
                          double high)
{
    const rs_csr *members = &column->members;
    for (int32_t item = 0; item < filter->n_items; item++) {
        const int32_t row = filter->rows[item];
        bool matches = false;
        for (int64_t k = row < 0 ? 0 : members->offsets[row]; k < members->offsets[row + 1]; k++) {
            const int32_t label = members->columns[k];
            matches |= wanted >= 0 ? label == wanted : column->numbers[label] >= low && column->numbers[label] <= high;
        }
        filter->allowed[item / 64] &= ~((uint64_t)!matches << item % 64);
    }
    filter->is_narrowed = true;
}

recsys_status recsys_filter_allow_value(recsys_filter *filter, const recsys_catalogue *catalogue, const char *column,
                                        const char *value)
{
    const rs_catalogue_column *found = NULL;
    RS_TRY(find_column(catalogue, column, false, &found));
    RS_REQUIRE(value);
    const int32_t label = rs_ids_find(found->labels, value);
    if (label < 0)
        return rs_fail(RECSYS_ERROR_DATA,
                       "no item has " RS_SPAN " in the catalogue's column \"%s\", whose values are such as %s",
                       RS_SHOW(rs_span_of(value)), found->name, rs_label(found->labels, 0, (char[RS_LABEL_SIZE]){0}));
    RS_TRY(match_rows(filter, catalogue));
    keep_matching(filter, found, label, 0, 0);
    return RECSYS_OK;
}

recsys_status recsys_filter_allow_range(recsys_filter *filter, const recsys_catalogue *catalogue, const char *column,
                                        double low, double high)
{
    RS_MASK_TRAPS;
    const rs_catalogue_column *found = NULL;
    RS_TRY(find_column(catalogue, column, true, &found));
    if (!(low <= high))
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%g to %g is not a range", low, high);
    RS_TRY(match_rows(filter, catalogue));
    keep_matching(filter, found, -1, low, high);
    return RECSYS_OK;
}

/* Each item's one label, or -1. The caller frees *out, even after a failure. */
static recsys_status find_labels(const recsys_catalogue *catalogue, const rs_catalogue_column *column, rs_axis items,
                                 int32_t **out)
{
    RS_TRY(rs_catalogue_match(catalogue, items, out));
    for (int32_t item = 0; item < items.count; item++) {
        const int32_t row = (*out)[item], n_labels = row < 0 ? 0 : rs_csr_row_length(&column->members, row);
        if (n_labels > 1)
            return rs_fail(RECSYS_ERROR_DATA,
                           "item %s has %d values in the catalogue's column \"%s\": a cap or a boost needs at most one",
                           rs_label(items.ids, item, (char[RS_LABEL_SIZE]){0}), n_labels, column->name);
        (*out)[item] = n_labels == 1 ? column->members.columns[column->members.offsets[row]] : -1;
    }
    return RECSYS_OK;
}

recsys_status recsys_query_cap_by(recsys_query *query, const recsys_catalogue *catalogue, const char *column,
                                  int32_t limit)
{
    RS_REQUIRE(query);
    const rs_catalogue_column *found = NULL;
    RS_TRY(find_column(catalogue, column, false, &found));
    const rs_axis items = rs_predictor_items(recsys_query_predictor(query));
    int32_t *labels = NULL;
    recsys_status status = find_labels(catalogue, found, items, &labels);
    if (status == RECSYS_OK)
        status = recsys_query_set_cap(query, items.count, labels, limit);
    rs_free(labels);
    return status;
}

static recsys_status boost_labelled(recsys_predictor *predictor, const rs_catalogue_column *column,
                                    const int32_t *labels)
{
    const rs_axis items = rs_predictor_items(predictor);
    float *boosts = predictor->workspaces->per_item;
    for (int32_t item = 0; item < items.count; item++) {
        const double boost = labels[item] < 0 ? 1 : column->numbers[labels[item]];
        if (!rs_is_boost(boost))
            return rs_fail(RECSYS_ERROR_DATA, "item %s has %s in the catalogue's column \"%s\": " RS_BOOST_ADVICE,
                           rs_label(items.ids, item, (char[RS_LABEL_SIZE]){0}),
                           rs_label(column->labels, labels[item], (char[RS_LABEL_SIZE]){0}), column->name);
        boosts[item] = (float)boost;
    }
    return rs_set_emphasis(predictor, rs_predictor_trend(predictor), boosts);
}

recsys_status recsys_query_boost_by(recsys_query *query, const recsys_catalogue *catalogue, const char *column)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(query);
    const rs_catalogue_column *found = NULL;
    RS_TRY(find_column(catalogue, column, true, &found));
    recsys_predictor *predictor = recsys_query_predictor(query);
    int32_t *labels = NULL;
    recsys_status status = find_labels(catalogue, found, rs_predictor_items(predictor), &labels);
    if (status == RECSYS_OK)
        status = boost_labelled(predictor, found, labels);
    rs_free(labels);
    return status;
}
