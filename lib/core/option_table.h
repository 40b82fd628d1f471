/* One table per call gives each option's type, default, range and help, and the field of a struct that receives it:
 *
 *     static const rs_option rows[] = {
 *         {"l1", RS_REAL, offsetof(settings, l1), "auto", "Weight of the L1 penalty", .maximum = DBL_MAX},
 *         {"loss", RS_CHOICE, offsetof(settings, loss), "all", "Which cells count", .choices = "all|observed"},
 *         RS_RUN_OPTIONS(settings, run),
 *     };
 *     static const recsys_option_table table = {"recsys_slim_fit", rows, RS_COUNT(rows)};
 */
#ifndef RS_CORE_OPTION_TABLE_H
#define RS_CORE_OPTION_TABLE_H

#include "core/numbers.h"
#include "core/options.h"
#include "core/text.h"

/* Each with its field's type. A number whose default is "auto" reads as RS_AUTO or NaN until it is given. */
typedef enum {
    RS_BOOLEAN, /* bool */
    RS_INT32,   /* int32_t */
    RS_INT64,   /* int64_t */
    RS_REAL,    /* double */
    RS_CHOICE,  /* int32_t: the position in `choices` */
    RS_TEXT,    /* const char *, borrowed from the options */
    RS_HANDLE   /* a pointer to the type that `choices` names, borrowed from the options */
} rs_option_type;

enum { RS_AUTO = -1 };

typedef struct {
    const char *name;
    rs_option_type type;
    size_t offset;
    const char *initial; /* the default; NULL leaves the field as it was */
    const char *help;
    double minimum, maximum; /* both allowed */
    const char *choices;     /* "a|b|c" */
    bool is_transient;       /* says how to run, not what to compute, so rs_options_describe leaves it out */
    bool takes_auto;         /* though that is not its default */
} rs_option;

static inline bool rs_option_is_number(const rs_option *row)
{
    return row->type == RS_INT32 || row->type == RS_INT64 || row->type == RS_REAL;
}

struct recsys_option_table {
    const char *call;
    const rs_option *rows;
    int32_t n_rows;
};

/* NULL if the table has no such option. */
const rs_option *rs_option_named(const recsys_option_table *table, const char *name);

/* Fills `settings` with the defaults, then with what `options` (may be NULL) gives. An unknown name is an error. */
recsys_status rs_options_read(const recsys_options *options, const recsys_option_table *table, void *settings);

/* Fails if the caller set one of `names` ("a|b|c"), saying that it "does not apply to" `context`. */
recsys_status rs_options_refuse(const recsys_options *options, const char *names, const char *context);

/* `settings` as text that recsys_options_parse reads, without handles, transient or unset options, or those in
 * `omitted` ("a|b|c"; may be NULL). The caller frees *out with rs_free. */
recsys_status rs_options_describe(const recsys_option_table *table, const void *settings, const char *omitted,
                                  char **out);

#endif
