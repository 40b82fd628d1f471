/** @file
 *  Named options, the progress callback, and the tables that list what each call accepts.
 *
 *  Options hold text; the call that receives them checks it against its own table. An unknown name is an error.
 *  Wherever a call takes options, NULL means the defaults. Threads may share options that none of them changes. */
#ifndef RECSYS_OPTIONS_H
#define RECSYS_OPTIONS_H

#include <recsys/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A set of named options. */
typedef struct recsys_options recsys_options;

/** The names, types, defaults and ranges of one call's options. Tables are static: they are never freed. */
typedef struct recsys_option_table recsys_option_table;

/** Makes options from text such as `l1=0.5 l2=150`.
 *
 *  White space separates the pairs, and a later pair replaces an earlier one of the same name. A value may stand in
 *  single or double quotes, inside which that quote is written twice: `user_column="Customer ID"`. Numbers always have
 *  a decimal point, whatever the locale. The limits are 1 MiB of text and 256 names.
 *  @param text The pairs; "" gives an empty set.
 *  @param[out] out The new options, to be freed with recsys_options_free().
 *  @return ::RECSYS_ERROR_OPTION if the text is malformed; ::RECSYS_ERROR_LIMIT past the limits. */
RECSYS_API recsys_status recsys_options_parse(const char *text, recsys_options **out);

/** Copies options, with their callback and the handles that they hold.
 *  @param options What to copy; NULL gives an empty set.
 *  @param[out] out The copy, to be freed with recsys_options_free().
 *  @return ::RECSYS_ERROR_ARGUMENT if `out` is NULL, or ::RECSYS_ERROR_MEMORY. */
RECSYS_API recsys_status recsys_options_copy(const recsys_options *options, recsys_options **out);

/** Sets or replaces one option.
 *  @param options The options to change.
 *  @param name The option's name.
 *  @param value Its value, taken as it is with no quoting; NULL removes the option.
 *  @return ::RECSYS_ERROR_ARGUMENT for NULL options or name, and ::RECSYS_ERROR_LIMIT past 256 names. The name and the
 *  value are checked by the call that takes them. */
RECSYS_API recsys_status recsys_options_set(recsys_options *options, const char *name, const char *value);

/** Sets or replaces one option with a number, whatever the locale and without losing a digit.
 *  @param options The options to change.
 *  @param name The option's name.
 *  @param value Its value.
 *  @return As recsys_options_set(). */
RECSYS_API recsys_status recsys_options_set_number(recsys_options *options, const char *name, double value);

/** Looks up one option.
 *  @param options The options; may be NULL.
 *  @param name The option's name.
 *  @return Its text, borrowed until the option is changed or freed; NULL if it is not set. */
RECSYS_API const char *recsys_options_get(const recsys_options *options, const char *name);

/** Frees options.
 *  @param options The options; may be NULL. */
RECSYS_API void recsys_options_free(recsys_options *options);

/** The answers of a ::recsys_progress_fn. */
enum recsys_progress_answer {
    RECSYS_CONTINUE = 0, /**< Go on. */
    RECSYS_STOP = 1,     /**< End now and keep what there is; if that is no usable result, as ::RECSYS_CANCEL. */
    RECSYS_CANCEL = 2    /**< End now with ::RECSYS_ERROR_CANCELLED. */
};

/** Told how a long call is getting on. It always runs on the thread that made the call.
 *  @param context As given to recsys_options_set_progress().
 *  @param done The steps finished: items, iterations or trials, as the call documents.
 *  @param total The steps there are at most.
 *  @param objective The objective so far, or NaN where it is not known.
 *  @return One of ::recsys_progress_answer. */
typedef int32_t (*recsys_progress_fn)(void *context, int64_t done, int64_t total, double objective);

/** Sets the progress callback.
 *  @param options The options to change.
 *  @param callback The callback; NULL for none.
 *  @param context Passed to the callback.
 *  @return ::RECSYS_ERROR_ARGUMENT if `options` is NULL. */
RECSYS_API recsys_status recsys_options_set_progress(recsys_options *options, recsys_progress_fn callback,
                                                     void *context);

/** Counts a table's options.
 *  @param table A table, such as recsys_slim_fit_options().
 *  @return The number of options; 0 for NULL. */
RECSYS_API int32_t recsys_option_count(const recsys_option_table *table);

/** Names an option.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return Static text; NULL if the index is out of range. */
RECSYS_API const char *recsys_option_name(const recsys_option_table *table, int32_t index);

/** An option's type.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return "boolean", "integer", "real", "choice", "text" or "handle"; NULL if the index is out of range. */
RECSYS_API const char *recsys_option_type(const recsys_option_table *table, int32_t index);

/** An option's default.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return Static text, "auto" where the call decides; NULL if there is none or the index is out of range. */
RECSYS_API const char *recsys_option_default(const recsys_option_table *table, int32_t index);

/** The values that a choice may take.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return Static text such as "all|observed"; NULL for other types or if the index is out of range. */
RECSYS_API const char *recsys_option_choices(const recsys_option_table *table, int32_t index);

/** The least value of a number.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return The bound, itself allowed; NaN for other types or if the index is out of range. */
RECSYS_API double recsys_option_minimum(const recsys_option_table *table, int32_t index);

/** The greatest value of a number.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return The bound, itself allowed; NaN for other types or if the index is out of range. */
RECSYS_API double recsys_option_maximum(const recsys_option_table *table, int32_t index);

/** A line of help on an option.
 *  @param table A table.
 *  @param index From 0 to recsys_option_count() - 1.
 *  @return Static text; NULL if the index is out of range. */
RECSYS_API const char *recsys_option_help(const recsys_option_table *table, int32_t index);

#ifdef __cplusplus
}
#endif
#endif
