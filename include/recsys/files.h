/** @file
 *  Reading a user-rating matrix from a text file, and writing one. recsys/urm.h includes this header. */
#ifndef RECSYS_FILES_H
#define RECSYS_FILES_H

#include <recsys/core.h>
#include <recsys/options.h>

#ifdef __cplusplus
extern "C" {
#endif

struct recsys_urm;

/** Reads a delimited file, Matrix Market, or the layout that `format` names, plain or gzipped.
 *
 *  The separator, the header and the columns are found from the file. What is ambiguous is an error that names the
 *  option that settles it. Users and items are numbered in order of first appearance. Time and memory are linear in
 *  the file, besides sorting each history. Progress counts bytes.
 *  @param path The file.
 *  @param options Options, or NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_IO if the file cannot be read; ::RECSYS_ERROR_FORMAT, naming the line, if it is malformed or
 *          ambiguous; ::RECSYS_ERROR_LIMIT past a limit of docs/embedding.md. */
RECSYS_API recsys_status recsys_urm_read(const char *path, const recsys_options *options, struct recsys_urm **out);

/** Tells how recsys_urm_read() took a file: its format, separator, header and columns, and how repeats were merged.
 *  @param urm The URM.
 *  @return Text for recsys_options_parse() that reads the file in the same way again. It lasts as long as the URM, and
 *          is empty for a URM that any other call made. */
RECSYS_API const char *recsys_urm_options_used(const struct recsys_urm *urm);

/** Writes the events as CSV, each user's oldest first, or the entries as Matrix Market, which has no ids or times.
 *  A failure leaves an old file whole. O(events log history).
 *  @param urm The URM.
 *  @param path The file.
 *  @param options `format` (by default Matrix Market for a name that ends in `.mtx`) and `escape_formulas`, or NULL.
 *  @return ::RECSYS_ERROR_IO if the file cannot be written, or ::RECSYS_ERROR_ARGUMENT if its name ends in `.gz`. */
RECSYS_API recsys_status recsys_urm_write(const struct recsys_urm *urm, const char *path,
                                          const recsys_options *options);

/** Lists the options of recsys_urm_read().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_read_options(void);

/** Lists the options of recsys_urm_write().
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_urm_write_options(void);

#ifdef __cplusplus
}
#endif

#endif
