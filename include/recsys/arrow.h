/** @file
 *  Data frames in and out, through Arrow's C data and stream interfaces, which need no library.
 *
 *  | column | Arrow types, plain or dictionary-encoded |
 *  | --- | --- |
 *  | ids | any string or binary; a UUID; any integer or whole float, for its digits: 7 and 7.0 are `7` |
 *  | values | any integer, float or decimal; boolean; duration, as seconds; a string that spells a number |
 *  | times | timestamp; date; a number or a string, read as in a file |
 *
 *  **Ownership.** What comes in is only borrowed: the caller releases it, whether or not the call works. A stream that
 *  goes out is the caller's to release.
 *
 *  **Threads.** Every call here may run while other threads query or use the same URM, predictor or filter. */
#ifndef RECSYS_ARROW_H
#define RECSYS_ARROW_H

#include <recsys/catalogue.h>
#include <recsys/predict.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @cond */
/* The structs and their guards are fixed by Arrow's specification, so any library's copy of them will do. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif
/** @endcond */

/** @name Tables in
 *  The stream is read to its end, on the calling thread. Errors count rows from 0. Progress counts rows, out of those
 *  that the stream has given so far.
 *  @{ */

/** Builds a URM from a table, whose columns are found as those of a file with a header. O(rows).
 *
 *  Users and items are numbered in order of first appearance. Columns that play no part may be of any type.
 *  @param table A stream of record batches.
 *  @param options Those of recsys_urm_read_options(), but for the layout of a file: `format`, `encoding`, `skip_lines`,
 *         `separator`, `comment`, `quotes` and `header`. May be NULL.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_FORMAT if the columns are in doubt or one is of an unusable type; ::RECSYS_ERROR_DATA, naming
 *          the column and the row, for a null or a bad id, value or time; ::RECSYS_ERROR_IO if the stream fails. */
RECSYS_API recsys_status recsys_urm_from_arrow(struct ArrowArrayStream *table, const recsys_options *options,
                                               recsys_urm **out);

/** Builds a catalogue from a table, whose columns are taken as those of a file with a header. O(cells).
 *
 *  A null cell is empty. A column may also hold lists of strings or integers, each of which is a label.
 *  @param table A stream of record batches.
 *  @param options Those of recsys_catalogue_read_options(), but for the layout of a file. May be NULL.
 *  @param[out] out The new catalogue.
 *  @return As recsys_urm_from_arrow(). A column of any other type is an error unless `ignore` names it. */
RECSYS_API recsys_status recsys_catalogue_from_arrow(struct ArrowArrayStream *table, const recsys_options *options,
                                                     recsys_catalogue **out);

/** @} */

/** @name Looking up ids
 *  Each takes one array and its type, and gives an index for each element: -1 for an unknown id. O(length).
 *  They return ::RECSYS_ERROR_ARGUMENT if the users or items have no ids; ::RECSYS_ERROR_FORMAT for a type that cannot
 *  hold ids; and ::RECSYS_ERROR_DATA, naming the row, for a null or a fraction.
 *  @{ */

/** Finds many users of a URM.
 *  @param urm The URM.
 *  @param type The array's type.
 *  @param ids The array.
 *  @param[out] users Room for its length.
 *  @return The failures of every look-up. */
RECSYS_API recsys_status recsys_urm_user_indices_arrow(const recsys_urm *urm, const struct ArrowSchema *type,
                                                       const struct ArrowArray *ids, int32_t *users);

/** Finds many items of a URM.
 *  @param urm The URM.
 *  @param type The array's type.
 *  @param ids The array.
 *  @param[out] items Room for its length.
 *  @return The failures of every look-up. */
RECSYS_API recsys_status recsys_urm_item_indices_arrow(const recsys_urm *urm, const struct ArrowSchema *type,
                                                       const struct ArrowArray *ids, int32_t *items);

/** Finds many users of a predictor.
 *  @param predictor The predictor.
 *  @param type The array's type.
 *  @param ids The array.
 *  @param[out] users Room for its length.
 *  @return The failures of every look-up. */
RECSYS_API recsys_status recsys_predictor_user_indices_arrow(const recsys_predictor *predictor,
                                                             const struct ArrowSchema *type,
                                                             const struct ArrowArray *ids, int32_t *users);

/** Finds many items of a predictor.
 *  @param predictor The predictor.
 *  @param type The array's type.
 *  @param ids The array.
 *  @param[out] items Room for its length.
 *  @return The failures of every look-up. */
RECSYS_API recsys_status recsys_predictor_item_indices_arrow(const recsys_predictor *predictor,
                                                             const struct ArrowSchema *type,
                                                             const struct ArrowArray *ids, int32_t *items);

/** @} */

/** @name Lists out
 *  A stream has a row for each place in each list. It makes the lists a batch at a time, as it is read, so its memory
 *  does not grow with their number. It keeps a clone of the predictor and copies of the other arguments.
 *
 *  `rank` is an int32 from 1, and `score` a float. Ids are strings, or int64 if the options ask for that. Where there
 *  are no ids the indices stand for them, as int64. The id of -1 is null.
 *
 *  Reading fails, with a message from the stream's `get_last_error`, where the call that makes the lists would, or at
 *  an id that is not of its column's type: UTF-8, or an integer.
 *  @{ */

/** Gives the lists of recsys_recommend() as a table of `user`, `rank`, `item` and `score`.
 *  @param predictor The predictor.
 *  @param n_users How many users. Ignored if `users` is NULL.
 *  @param users Their indices, or NULL for all the predictor's users.
 *  @param n The most items in a list.
 *  @param filter The items allowed, or NULL for all.
 *  @param options See recsys_arrow_list_options(), or NULL.
 *  @param[out] out The stream.
 *  @return ::RECSYS_ERROR_ARGUMENT for an index out of range, a negative count, or a filter for other items. */
RECSYS_API recsys_status recsys_recommend_arrow(const recsys_predictor *predictor, int32_t n_users,
                                                const int32_t *users, int32_t n, const recsys_filter *filter,
                                                const recsys_options *options, struct ArrowArrayStream *out);

/** Gives the lists of recsys_similar_items() as a table of `item`, `rank`, `similar` and `score`.
 *  @param predictor The predictor.
 *  @param n_items How many items. Ignored if `items` is NULL.
 *  @param items Their indices, or NULL for all the predictor's items.
 *  @param n The most items in a list.
 *  @param filter The items allowed, or NULL for all.
 *  @param options See recsys_arrow_list_options(), or NULL.
 *  @param[out] out The stream.
 *  @return As recsys_recommend_arrow(). */
RECSYS_API recsys_status recsys_similar_items_arrow(const recsys_predictor *predictor, int32_t n_items,
                                                    const int32_t *items, int32_t n, const recsys_filter *filter,
                                                    const recsys_options *options, struct ArrowArrayStream *out);

/** Lists the options of the calls that give lists as a stream: `user_type` and `item_type`, each `string` or `integer`.
 *  @return A static table. */
RECSYS_API const recsys_option_table *recsys_arrow_list_options(void);

/** @} */

#ifdef __cplusplus
}
#endif

#endif
