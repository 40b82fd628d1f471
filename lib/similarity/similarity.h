/* Each item's nearest neighbours. With r_i the ratings of an item in the history, r_j those of the target, and h the
 * shrinkage:
 *
 *     cosine     r_i . r_j / (|r_i|^(2 a) |r_j|^(2 - 2 a) + h)           a is the asymmetry
 *     pearson    the same, after each item's mean is taken from its ratings
 *     tversky    c / (c + alpha (n_i - c) + beta (n_j - c) + h)          n counts non-zero ratings, c those in common
 *     jaccard    the same, with alpha = beta = 1
 */
#ifndef RS_SIMILARITY_SIMILARITY_H
#define RS_SIMILARITY_SIMILARITY_H

#include "core/run.h"
#include "sparse/csr.h"

enum { RS_COSINE, RS_PEARSON, RS_JACCARD, RS_TVERSKY };
#define RS_SIMILARITY_CHOICES "cosine|pearson|jaccard|tversky"

typedef struct {
    int32_t kind;
    double shrinkage, asymmetry, alpha, beta;
} rs_similarity;

typedef struct {
    const rs_csr *ratings; /* users x items */
    rs_similarity similarity;
    bool nonnegative;            /* leave out negative similarities */
    int32_t top_k;               /* neighbours of each target, the largest in size; 0 keeps all */
    const bool *is_target;       /* for each item, whether to find its neighbours; NULL for all */
    const int64_t *memory_limit; /* as for rs_memory_budget, and counting the result; NULL for none */
} rs_neighbour_problem;

/* Gives the similarities by rows: row = neighbour, column = target. Besides the result it needs O(ratings) memory, and
 * O(users + items) for each thread: it takes fewer threads to keep within the limit, or fails before it starts. */
recsys_status rs_find_neighbours(const rs_neighbour_problem *problem, const rs_run *run, rs_csr *out);

#endif
