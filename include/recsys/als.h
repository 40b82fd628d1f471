/** @file
 *  ALS on many machines: the steps of recsys_mf_fit(), for workers that each own a block of users and a block of items.
 *
 *  Of n workers, worker w owns the users and the items whose index is w modulo n, and keeps only those rows and columns
 *  of the ratings. The library sends nothing: between the steps, the caller moves numbers with any engine. Every worker
 *  makes the same calls, in this order:
 *
 *      recsys_als_worker_create
 *      recsys_als_partial_summary      then add up the sums
 *      recsys_als_start
 *      repeat, until is_over:
 *          recsys_als_partial_gram     then add up the sums
 *          recsys_als_fixed_rows       then gather the rows
 *          recsys_als_solve_block
 *      recsys_als_finish               on any worker that wants the model
 *
 *  To add up is to replace each worker's sums by their totals over the workers, the same to the last bit on each
 *  (`MPI_Allreduce`). To gather is to copy each worker's block of rows to the same place on all the others
 *  (`MPI_Allgather`). Both are done in place, in arrays that the worker lends until its next step.
 *
 *  The model scores as that of recsys_mf_fit() with the same options does, to rounding. A worker is for one thread at a
 *  time, and can only be freed once a step has failed. */
#ifndef RECSYS_ALS_H
#define RECSYS_ALS_H

#include <recsys/mf.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One worker's part in a fit. */
typedef struct recsys_als_worker recsys_als_worker;

/** Makes a worker, which copies its own rows and columns. O(entries).
 *  @param ratings A matrix with the shape and ids of the whole, and at least the entries of this worker's users and
 *  those of its items. It may be freed afterwards.
 *  @param index Which worker, from 0 to `n_workers` - 1.
 *  @param n_workers The number of workers.
 *  @param options As for recsys_mf_fit() with the solver `als`, but without `warm_start`, `trend` or a catalogue. Only
 *  `threads` and `memory_limit` may differ between workers; on unlike CPUs, set `simd`. ::RECSYS_STOP on any worker
 *  ends the fit within two iterations.
 *  @param[out] out The worker, to be freed with recsys_als_worker_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if `index` is out of range; ::RECSYS_ERROR_MEMORY if its share is over
 *  `memory_limit`. */
RECSYS_API recsys_status recsys_als_worker_create(const recsys_urm *ratings, int32_t index, int32_t n_workers,
                                                  const recsys_options *options, recsys_als_worker **out);

/** Lends the worker's part of what the defaults and the model need to know of all the ratings.
 *  @param worker A new worker.
 *  @param[out] sums The numbers to add up.
 *  @param[out] n_sums How many there are.
 *  @return ::RECSYS_ERROR_ARGUMENT if it is not the next step. */
RECSYS_API recsys_status recsys_als_partial_summary(recsys_als_worker *worker, double **sums, int64_t *n_sums);

/** Settles the defaults from the total summary, and gives the worker's own rows their starting values.
 *  @param worker A worker whose summary has been added up.
 *  @return ::RECSYS_ERROR_DATA if the workers differ in their options, shapes or ids, or if their rows and their
 *  columns are not of one matrix. */
RECSYS_API recsys_status recsys_als_start(recsys_als_worker *worker);

/** Lends the Gram matrix of the worker's block of the side to be held fixed, with its share of the objective.
 *
 *  With explicit feedback only a diagonal is given. With implicit feedback it costs O(own rows x factors^2).
 *  @param worker A worker that has started or has solved its block.
 *  @param[out] sums The numbers to add up.
 *  @param[out] n_sums How many there are.
 *  @return ::RECSYS_ERROR_ARGUMENT if it is not the next step. */
RECSYS_API recsys_status recsys_als_partial_gram(recsys_als_worker *worker, double **sums, int64_t *n_sums);

/** Moves the worker's block of the fixed side into the basis that the total Gram matrix gives, and lends that side.
 *  O(own rows x factors^2 + factors^3) at most.
 *  @param worker A worker whose Gram matrix has been added up.
 *  @param[out] rows The array to gather: a block for each worker in turn, of which this worker's is filled in.
 *  @param[out] block_size The rows in each block.
 *  @param[out] row_size The floats in a row, with its bias and padding.
 *  @return ::RECSYS_ERROR_NUMERIC if the numbers overflow. */
RECSYS_API recsys_status recsys_als_fixed_rows(recsys_als_worker *worker, float **rows, int32_t *block_size,
                                               int32_t *row_size);

/** Solves for the worker's block of the other side, unless the fit is over.
 *
 *  O(own entries x factors), and with implicit feedback O(own rows x factors^2) more.
 *  @param worker A worker whose fixed rows have been gathered.
 *  @param[out] is_over 1 if the fit is over, which it is for all workers at once; else 0.
 *  @return ::RECSYS_ERROR_NUMERIC if the numbers overflow. */
RECSYS_API recsys_status recsys_als_solve_block(recsys_als_worker *worker, int32_t *is_over);

/** Hands over the whole model. O((users + items) x factors), in place.
 *  @param worker A worker whose fit is over.
 *  @param[out] out The model, to be freed with recsys_mf_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if it is not the next step. */
RECSYS_API recsys_status recsys_als_finish(recsys_als_worker *worker, recsys_mf **out);

/** Frees a worker.
 *  @param worker The worker; may be NULL. */
RECSYS_API void recsys_als_worker_free(recsys_als_worker *worker);

#ifdef __cplusplus
}
#endif
#endif
