/* Each item's nearest neighbours. With r_i the ratings of an item in the history, r_j those of the target, and h the
 * shrinkage:
 *
 *     cosine     r_i . r_j / (|r_i|^(2 a) |r_j|^(2 - 2 a) + h)           a is the asymmetry
 *     pearson    the same, after each item's mean is taken from its ratings
 *     tversky    c / (c + alpha (n_i - c) + beta (n_j - c) + h)          n counts non-zero ratings, c those in common
 *     jaccard    the same, with alpha = beta = 1
 *
 * Where users have weights, each counts by its weight in the products, norms and counts.
 */
#ifndef RS_SIMILARITY_SIMILARITY_H
#define RS_SIMILARITY_SIMILARITY_H

#include "core/run.h"
#include "sparse/gram.h"

enum { RS_COSINE, RS_PEARSON, RS_JACCARD, RS_TVERSKY };
#define RS_SIMILARITY_CHOICES "cosine|pearson|jaccard|tversky"

typedef struct {
    int32_t kind;
    double shrinkage, asymmetry, alpha, beta;
} rs_similarity;

typedef struct {
    rs_gram ratings; /* by_item may be NULL */
    rs_similarity similarity;
    bool nonnegative;      /* leave out negative similarities */
    int32_t top_k;         /* neighbours of each target, the largest in size; 0 keeps all */
    const bool *is_target; /* for each item, whether to find its neighbours; NULL for all */
    double growth;         /* see rs_grown_top_k */
} rs_neighbour_problem;

/* A popular target has more neighbours worth having. One with p times the mean number of co-occurrences keeps
 * top_k p^growth, within a factor of RS_MOST_GROWTH. */
enum { RS_MOST_GROWTH = 4 };
int32_t rs_grown_top_k(int32_t top_k, double growth, double p);

/* Gives the co-occurrences of each item, for the caller to free, and their mean over the items that have any. */
recsys_status rs_count_cooccurrences(const rs_csr *ratings, int64_t **counts, double *mean);

/* Gives the similarities by rows: row = neighbour, column = target. Besides the result it needs O(ratings) memory, and
 * O(users + items) for each thread. */
recsys_status rs_find_neighbours(const rs_neighbour_problem *problem, const rs_run *run, rs_csr *out);

/* The step before a fit on each target's neighbours: row j lists those of target j, with no values. Progress stays at
 * 0, and a stop waits for the fit. */
recsys_status rs_list_neighbours(const rs_neighbour_problem *problem, rs_run *run, rs_csr *out);

#endif
