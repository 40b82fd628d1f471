#include "similarity/measure.h"

#include "sparse/gram.h"

#include <float.h>
#include <math.h>

static bool compares_sets(const rs_similarity *similarity)
{
    return similarity->kind == RS_JACCARD || similarity->kind == RS_TVERSKY;
}

static bool needs_own_values(const rs_neighbour_problem *problem)
{
    return problem->similarity.kind == RS_PEARSON || (compares_sets(&problem->similarity) && problem->ratings->values);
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

static recsys_status choose_values(rs_measure *self)
{
    const rs_csr *ratings = self->problem->ratings;
    const rs_similarity *similarity = &self->problem->similarity;
    self->by_user = *ratings;
    if (!needs_own_values(self->problem))
        return RECSYS_OK;

    RS_TRY(RS_ALLOC(self->own_values, rs_csr_n_entries(ratings)));
    self->by_user.values = self->own_values;
    if (similarity->kind == RS_PEARSON)
        return centre_items(ratings, self->own_values);
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++)
        self->own_values[k] = ratings->values[k] != 0;
    return RECSYS_OK;
}

recsys_status rs_measure_init(rs_measure *self, const rs_neighbour_problem *problem, const rs_checkpoint *checkpoint)
{
    const rs_similarity *similarity = &problem->similarity;
    self->problem = problem;
    RS_TRY(choose_values(self));
    RS_TRY(rs_csr_transpose_watched(&self->by_user, checkpoint, &self->by_item));
    RS_TRY(RS_ALLOC(self->item_terms, self->by_item.n_rows));
    for (int32_t item = 0; item < self->by_item.n_rows; item++) {
        const double square = rs_gram_diagonal(&self->by_item, item);
        self->item_terms[item] = (float)(compares_sets(similarity) ? square : pow(square, similarity->asymmetry));
    }
    return RECSYS_OK;
}

double rs_measure_bytes(const rs_neighbour_problem *problem, int32_t threads)
{
    rs_csr_size size = rs_csr_size_of(problem->ratings);
    size.has_values |= needs_own_values(problem);
    const int64_t n_floats = size.n_columns + (needs_own_values(problem) ? size.n_entries : 0);
    return sizeof(float) * (double)n_floats + rs_csr_transpose_bytes(size, threads);
}

void rs_measure_free(rs_measure *self)
{
    rs_free(self->own_values);
    rs_free(self->item_terms);
    rs_csr_free(&self->by_item);
}

rs_similarity_formula rs_measure_formula(const rs_measure *self, int32_t target)
{
    const rs_similarity *similarity = &self->problem->similarity;
    const double square = rs_gram_diagonal(&self->by_item, target);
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
