/* The tuned constants of fSLIM on blocks, and what its steps cost, in nanoseconds of one core: a choice counts work,
 * never time. They were set on `tests/bench/run scale defaults`. */
#ifndef RS_FSLIM_TUNING_H
#define RS_FSLIM_TUNING_H

/* Steps are over-relaxed after the first sweeps. */
enum { PLAIN_SWEEPS = 2 };
#define RELAXATION 1.3F

/* Cells of 16 bits do not serve a tighter tolerance, nor a thread's cache a larger block. */
#define LEAST_TOLERANCE 1e-3
enum { LARGEST_BLOCK = 2400 };

/* Each batch counts the co-occurrences again, but fresh memory takes time too. So a batch gets a byte for each of them,
 * from a small batch up to a large one, which grows with the ratings and the neighbours. Reaching an
 * entry's user takes as long as many co-occurrences do. */
#define PRODUCTS_PER_ENTRY 100.0
#define SMALL_BATCH_BYTES 2.5e8
#define LARGE_BATCH_BYTES 1e9
#define BATCH_BYTES_PER_ENTRY 16.0

#define COST_OF_PRODUCT 0.5   /* one co-occurrence, in a pass over them all */
#define COST_OF_NEIGHBOUR 100 /* finding, listing and sweeping it, and collecting its weight */
#define COST_OF_CELL 0.5      /* filling and sweeping one cell of a square block */
#define COST_OF_EXACT 0.15    /* for each item and rating, in the fit over all items */

/* By default a target has as many neighbours, within these bounds, as keep the blocks' cost slight or within a multiple
 * of the search's. The fit is over all items instead where that costs no more than the most neighbours would. */
enum { FEWEST_NEIGHBOURS = 60, MOST_NEIGHBOURS = 300 };
#define SLIGHT_COST 2e9
#define BLOCKS_OVER_SEARCH 1.5

#endif
