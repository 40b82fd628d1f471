/* A catalogue, as the rest of the library sees it: columns for rules, and features for models. */
#ifndef RS_CATALOGUE_CATALOGUE_H
#define RS_CATALOGUE_CATALOGUE_H

#include <recsys/catalogue.h>

#include "core/option_table.h"
#include "urm/urm.h"

typedef enum { RS_KIND_UNKNOWN, RS_CATEGORY, RS_LIST, RS_NUMBERS, RS_WORDS, RS_IGNORED, RS_N_KINDS } rs_column_kind;

/* Whatever its kind, a column gives each item a set of labels: its cells as they were written, or the parts of a list.
 * So an item may have none, one or several. */
typedef struct {
    char *name;
    rs_column_kind kind;
    rs_ids *labels;
    rs_csr members;  /* the catalogue's items x labels, without values */
    double *numbers; /* of each label, or NaN; a date is seconds since 1970. NULL unless most are numbers */
} rs_catalogue_column;

void rs_column_free(rs_catalogue_column *column);

static inline rs_span rs_label_text(const rs_catalogue_column *column, int32_t label)
{
    return rs_span_of(rs_ids_name(column->labels, label));
}

struct recsys_catalogue {
    rs_references references;
    rs_ids *item_ids;
    int32_t n_columns;
    rs_catalogue_column *columns;
    int64_t n_skipped;
};

/* The table row for a `const recsys_catalogue *` at `offset`. */
/* clang-format off */
#define RS_CATALOGUE_OPTION(offset)                                                                                    \
    {"catalogue", RS_HANDLE, offset, NULL, "Features of the items: see recsys_options_set_catalogue",                  \
     .choices = "recsys_catalogue"}
/* clang-format on */

/* The column of this name, exactly or else but for case and punctuation. The error lists the names. */
recsys_status rs_catalogue_find_column(const recsys_catalogue *catalogue, const char *name,
                                       const rs_catalogue_column **out);

/* Matching. Items that have no ids go by their indices, which the catalogue's ids must then be. O(items). */

/* (*rows)[i] is the catalogue's row for item i, or -1. It is an error if no item has one. The caller frees *rows. */
recsys_status rs_catalogue_match(const recsys_catalogue *catalogue, rs_axis items, int32_t **rows);

/* `items` under their own indices, and then those that only the catalogue has, which may be all of its items. The
 * caller releases *ids, which is NULL if `items` has none. */
recsys_status rs_catalogue_extend(const recsys_catalogue *catalogue, rs_axis items, int32_t *count, rs_ids **ids);

/* `urm` over its items so extended, for a fit. It is an error if the two have no item in common. Where no item is new,
 * *out is just a reference to `urm`. */
recsys_status rs_catalogue_join(const recsys_catalogue *catalogue, const recsys_urm *urm, recsys_urm **out);

/* A feature is a label ("brand=Acme"), a word of a text ("title~story"), or one of up to ten bins of about as many
 * numbers each, named by its lower edge ("price>=9.5"). In a column of yes and no, only yes is one.
 *
 * The features of `items`, those that only one item has included. With `known`, the names from an earlier call, the
 * features are exactly those, bins and all, however few items this catalogue has: that is how new items meet a fitted
 * model. *out is for rs_features_free even after a failure. O(the catalogue's text + entries of the result). */
recsys_status rs_catalogue_features(const recsys_catalogue *catalogue, rs_axis items, const rs_ids *known,
                                    rs_features *out);

#endif
