/* What the defaults and the model need to know of the ratings. */
#ifndef RS_MF_SUMMARY_H
#define RS_MF_SUMMARY_H

#include "als/loss.h"

/* All 0 where there are no entries. */
typedef struct {
    double n_users, n_items, n_entries;
    double n_rated_users, n_rated_items;
    double skew; /* how unevenly the entries fall to the rows: see rs_summarise_degrees */
    float min, max;
    double mean, variance;
    double mean_size;   /* of |r|, with the rare huge ones cut down */
    double biased_size; /* sum r^2 / sum |r|: the mean of |r|, with each counted by its size */
} rs_rating_summary;

recsys_status rs_summarise_ratings(const rs_csr *ratings, rs_rating_summary *out);

/* The exponents that a float may have. */
enum { RS_N_BINADES = 256 };

/* What a block of the ratings gives to the summary of all. Zeroed, it has no entries. */
typedef struct {
    double n_entries, min, max;
    double sum, squares;                              /* of r - min, which keeps the variance from cancelling */
    double counts[RS_N_BINADES], sizes[RS_N_BINADES]; /* the number and the sum of the |r| with each exponent */
} rs_rating_tally;

void rs_tally_ratings(const rs_csr *ratings, rs_rating_tally *out);
void rs_add_tally(rs_rating_tally *total, const rs_rating_tally *more);

/* Fills in all but the counts of users and items. */
void rs_summarise_tally(const rs_rating_tally *tally, rs_rating_summary *summary);

/* The same for the numbers of entries of some users or items, by their powers of two. */
enum { RS_N_DEGREE_BINS = 32 };
typedef struct {
    double rows[RS_N_DEGREE_BINS], entries[RS_N_DEGREE_BINS], squares[RS_N_DEGREE_BINS];
} rs_degree_tally;

void rs_tally_degree(rs_degree_tally *tally, double degree);
void rs_add_degrees(rs_degree_tally *total, const rs_degree_tally *more);

/* Fills in the counts of rated users and items, and the skew: the geometric mean over both sides of
 * mean(n^2) / mean(n)^2, which is 1 where all rows are as long. */
void rs_summarise_degrees(const rs_degree_tally *users, const rs_degree_tally *items, rs_rating_summary *summary);

/* Each column's number of entries, for the caller to free. */
recsys_status rs_count_columns(const rs_csr *ratings, double **out);

/* Widens the range from *min to *max to take in the ratings. */
void rs_cover_ratings(const rs_csr *ratings, float *min, float *max);

/* The root mean square of what the biases and factors must fit under `loss`; 1 where that is 0. */
double rs_rating_spread(const rs_rating_summary *ratings, const rs_loss *loss);

#endif
