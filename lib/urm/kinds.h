/* Kinds of event, such as a view or a purchase, and what each weighs. */
#ifndef RS_URM_KINDS_H
#define RS_URM_KINDS_H

#include "core/status.h"
#include "urm/span.h"

enum { RS_MAX_KINDS = 64 };

typedef struct {
    int32_t count; /* with none, every kind weighs 1 */
    rs_span names[RS_MAX_KINDS];
    float weights[RS_MAX_KINDS];
} rs_event_kinds;

/* Reads text such as "view=1 add to cart=3, refund=-5", which it borrows. NULL gives no kinds. */
recsys_status rs_event_kinds_read(const char *text, rs_event_kinds *out);

/* An event's value: the weight of its kind, whatever the case, times its quantity. A quantity of 0 stands for none, and
 * counts as 1. A kind of negative weight gives a negative value, whatever the quantity's sign. The result is NaN for a
 * kind without a weight, and, where no kind has one, for a refund or the like that would count for the item. */
float rs_event_value(const rs_event_kinds *kinds, rs_span kind, float quantity);

/* Fails, saying what to do about a kind for which that is NaN. */
recsys_status rs_fail_to_weigh(const rs_event_kinds *kinds, rs_span kind);

#endif
