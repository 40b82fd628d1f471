/** @file
 *  Catalogues: what is known about items, whether or not anybody has rated them. */
#ifndef RECSYS_CATALOGUE_H
#define RECSYS_CATALOGUE_H

#include <recsys/core.h>
#include <recsys/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A table of items, by id. It never changes, so threads may share it. */
typedef struct recsys_catalogue recsys_catalogue;

/** Reads a delimited file, plain or gzipped, with a column of item ids and any others.
 *
 *  A column holds categories, lists such as `Comedy|Drama`, numbers or text; the options `categories`, `lists`,
 *  `numbers`, `texts` and `ignore` overrule what the reader finds. An id may come on many rows, and has the values of
 *  them all. Time and memory are linear in the file.
 *  @param path The file.
 *  @param options Options, or NULL.
 *  @param[out] out The new catalogue, to be freed with recsys_catalogue_free().
 *  @return ::RECSYS_ERROR_IO if the file cannot be read, ::RECSYS_ERROR_FORMAT with the line or the value at fault, or
 *          ::RECSYS_ERROR_OPTION if an option names no column. */
RECSYS_API recsys_status recsys_catalogue_read(const char *path, const recsys_options *options, recsys_catalogue **out);

/** Frees a catalogue. Options that hold it keep it alive.
 *  @param catalogue The catalogue; may be NULL. */
RECSYS_API void recsys_catalogue_free(recsys_catalogue *catalogue);

/** Gives a fit the features of its items. The catalogue's items join the model's even if nobody has rated them.
 *  @param options The options to change.
 *  @param catalogue The catalogue; NULL removes it.
 *  @return ::RECSYS_ERROR_ARGUMENT if `options` is NULL. */
RECSYS_API recsys_status recsys_options_set_catalogue(recsys_options *options, const recsys_catalogue *catalogue);

/** Counts the distinct ids.
 *  @param catalogue The catalogue.
 *  @return The number of items; 0 for NULL. */
RECSYS_API int32_t recsys_catalogue_n_items(const recsys_catalogue *catalogue);

/** Counts the rows that `skip_bad_rows` left out.
 *  @param catalogue The catalogue.
 *  @return The number of rows; 0 for NULL. */
RECSYS_API int64_t recsys_catalogue_n_skipped(const recsys_catalogue *catalogue);

/** Names a column. The ids, and columns that are ignored or empty, are not among them.
 *  @param catalogue The catalogue.
 *  @param column From 0.
 *  @return Its name, or its number in a file without a header; NULL past the last. It lasts as long as the catalogue.
 */
RECSYS_API const char *recsys_catalogue_column_name(const recsys_catalogue *catalogue, int32_t column);

/** Tells how a column was taken.
 *  @param catalogue The catalogue.
 *  @param column From 0.
 *  @return "category", "list", "number" or "text"; NULL past the last column. */
RECSYS_API const char *recsys_catalogue_column_kind(const recsys_catalogue *catalogue, int32_t column);

/** Gives what the catalogue says of an item: a cell, or one part of a list. O(columns).
 *  @param catalogue The catalogue.
 *  @param item_id The item.
 *  @param column The column's name.
 *  @param k Which of the item's values, from 0, in the order in which the column first has each.
 *  @return Text that lasts as long as the catalogue; NULL if there is no such item, column or value. */
RECSYS_API const char *recsys_catalogue_value(const recsys_catalogue *catalogue, const char *item_id,
                                              const char *column, int32_t k);

/** Lists the options of recsys_catalogue_read().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_catalogue_read_options(void);

#ifdef __cplusplus
}
#endif

#endif
