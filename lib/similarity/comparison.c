#include "similarity/comparison.h"

#include "core/memory.h"

#include <float.h>
#include <math.h>

static bool compares_sets(const rs_similarity *similarity)
{
    return similarity->kind == RS_JACCARD || similarity->kind == RS_TVERSKY;
}

static bool needs_own_values(const rs_neighbour_problem *problem)
{
    return problem->similarity.kind == RS_PEARSON ||
           (compares_sets(&problem->similarity) && problem->ratings.by_user->values);
}

static recsys_status centre_items(const rs_csr *ratings, float *values)
{
    struct {
        double sum, count;
    } *items = NULL;
    RS_TRY(RS_CALLOC(items, ratings->n_columns));
    const int64_t n_entries = rs_csr_n_entries(ratings);
    for (int64_t k = 0; k < n_entries; k++) {
        items[ratings->columns[k]].sum += rs_csr_value(ratings, k);
        items[ratings->columns[k]].count++;
    }
    for (int64_t k = 0; k < n_entries; k++)
        values[k] =
            (float)(rs_csr_value(ratings, k) - items[ratings->columns[k]].sum / items[ratings->columns[k]].count);
    rs_free(items);
    return RECSYS_OK;
}

static recsys_status take_own_values(rs_comparison *self)
{
    const rs_csr *ratings = self->gram.by_user;
    self->by_user = *ratings;
    self->gram = (rs_gram){&self->by_user, NULL, self->gram.user_weights};
    RS_TRY(RS_ALLOC(self->by_user.values, rs_csr_n_entries(ratings)));
    if (self->problem->similarity.kind == RS_PEARSON)
        return centre_items(ratings, self->by_user.values);
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        self->by_user.values[k] = ratings->values[k] != 0;
    return RECSYS_OK;
}

recsys_status rs_comparison_init(rs_comparison *self, const rs_neighbour_problem *problem, rs_watch *watch)
{
    const rs_similarity *similarity = &problem->similarity;
    self->problem = problem;
    self->gram = problem->ratings;
    if (needs_own_values(problem))
        RS_TRY(take_own_values(self));
    if (!self->gram.by_item) {
        RS_TRY(rs_watched_transpose(watch, self->gram.by_user, &self->by_item));
        self->gram.by_item = &self->by_item;
    }
    RS_TRY(RS_ALLOC(self->item_terms, self->gram.by_item->n_rows));
    for (int32_t item = 0; item < self->gram.by_item->n_rows; item++) {
        const double square = rs_gram_weighted_diagonal(&self->gram, item);
        self->item_terms[item] = (float)(compares_sets(similarity) ? square : pow(square, similarity->asymmetry));
    }
    return RECSYS_OK;
}

double rs_comparison_bytes(const rs_neighbour_problem *problem, int32_t threads)
{
    const bool has_own = needs_own_values(problem);
    rs_csr_size size = rs_csr_size_of(problem->ratings.by_user);
    size.has_values |= has_own;
    return sizeof(float) * (double)(size.n_columns + (has_own ? size.n_entries : 0)) +
           (has_own || !problem->ratings.by_item ? rs_csr_transpose_bytes(size, threads) : 0);
}

void rs_comparison_free(rs_comparison *self)
{
    rs_free(self->by_user.values);
    rs_free(self->item_terms);
    rs_csr_free(&self->by_item);
}

rs_similarity_formula rs_comparison_formula(const rs_comparison *self, int32_t target)
{
    const rs_similarity *similarity = &self->problem->similarity;
    const double square = rs_gram_weighted_diagonal(&self->gram, target);
    /* The bounds keep rounding from taking a similarity past 1. */
    rs_similarity_formula formula = {self->item_terms, target, .offset = (float)similarity->shrinkage, .most = 1};
    if (compares_sets(similarity)) {
        const double alpha = similarity->kind == RS_JACCARD ? 1 : similarity->alpha;
        const double beta = similarity->kind == RS_JACCARD ? 1 : similarity->beta;
        formula.scale = (float)alpha;
        formula.offset += (float)(beta * square);
        formula.slope = (float)(1 - alpha - beta);
    } else {
        formula.scale = (float)pow(square, 1 - similarity->asymmetry);
        formula.most = similarity->asymmetry == 0.5 ? 1 : FLT_MAX;
    }
    formula.least = self->problem->nonnegative ? 0 : -formula.most;
    return formula;
}
