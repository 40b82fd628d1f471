/* Telling a column's kind from its name and its labels. */
#ifndef RS_CATALOGUE_KINDS_H
#define RS_CATALOGUE_KINDS_H

#include "catalogue/catalogue.h"

typedef struct {
    const char *names[RS_N_KINDS]; /* the columns that the caller says are of each kind, or NULL */
    int32_t decimal;               /* an rs_decimal */
    int32_t date_order;            /* an rs_date_order */
} rs_catalogue_settings;

/* Sets the kind, unless it is known, and the numbers. A list's labels become their parts. */
recsys_status rs_column_settle(rs_catalogue_column *column, const rs_catalogue_settings *settings);

#endif
