/** @file
 *  Writing any number of lists to a CSV file.
 *
 *  A row holds one place of one list, and ranks count from 1. Indices stand in for missing ids. Ids are quoted as by
 *  recsys_urm_write(), so a spreadsheet runs none as a formula. An item that was back-filled has the score `-inf`.
 *
 *  The lists are made a few megabytes at a time, on the predictor's threads. The progress callback is told the lists
 *  written, and may cancel. A failure leaves an old file whole. A pipe, or a descriptor such as `/dev/stdout`, is
 *  written to directly. */
#ifndef RECSYS_LISTS_H
#define RECSYS_LISTS_H

#include <recsys/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Writes the lists of recsys_recommend(), at its cost, under the header `user,rank,item,score`.
 *  @param predictor The predictor.
 *  @param n_users How many users are given.
 *  @param users Their indices; NULL for all of the predictor's users.
 *  @param n The length of each list, at most.
 *  @param filter The items allowed; may be NULL.
 *  @param path The file.
 *  @param options `escape_formulas` and the progress callback, or NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range or a predictor without histories, ::RECSYS_ERROR_IO if the
 *          file cannot be written, or ::RECSYS_ERROR_CANCELLED. */
RECSYS_API recsys_status recsys_write_recommendations(recsys_predictor *predictor, int32_t n_users,
                                                      const int32_t *users, int32_t n, const recsys_filter *filter,
                                                      const char *path, const recsys_options *options);

/** Writes the lists of recsys_similar_items(), at its cost, under the header `item,rank,similar,score`.
 *  @param predictor The predictor.
 *  @param n_items How many items are given.
 *  @param items Their indices; NULL for all of the predictor's items.
 *  @param n The length of each list, at most.
 *  @param filter The items allowed; may be NULL.
 *  @param path The file.
 *  @param options `escape_formulas` and the progress callback, or NULL.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range, ::RECSYS_ERROR_IO if the file cannot be written, or
 *          ::RECSYS_ERROR_CANCELLED. */
RECSYS_API recsys_status recsys_write_similar_items(recsys_predictor *predictor, int32_t n_items, const int32_t *items,
                                                    int32_t n, const recsys_filter *filter, const char *path,
                                                    const recsys_options *options);

/** Lists the options of recsys_write_recommendations() and recsys_write_similar_items().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_write_lists_options(void);

#ifdef __cplusplus
}
#endif

#endif
