/* What the usual column names mean. */
#ifndef RS_FORMATS_NAMES_H
#define RS_FORMATS_NAMES_H

#include "formats/read.h"

typedef struct {
    rs_role role;  /* RS_N_ROLES if the name suggests none */
    int rank;      /* among the names for a role, a lower rank is the surer */
    bool is_guess; /* only the name's ending suggests the role */
    bool is_other; /* with no role: it is known to be something else, such as a price */
    bool is_id;    /* with no role: it is the id of something unknown, such as dish_id */
    bool is_event; /* with no role: unless it holds the items, it holds kinds of event */
} rs_meaning;

rs_meaning rs_name_meaning(rs_span name);

/* How the repeats of a pair merge in a column of values with this name: counts and quantities add up. */
rs_duplicates rs_name_duplicates(rs_span name);

/* Whether the name speaks of a date, and so not of a count of seconds. */
bool rs_names_date(rs_span name);

/* Whether two names are the same, but for case, spaces, punctuation and a type or unit at the end. */
bool rs_names_match(rs_span name, const char *other);

/* How many of the names are `name`, exactly or else so, and the last of them. */
int32_t rs_find_name(const rs_span *names, int32_t n_names, const char *name, int32_t *found);

#endif
