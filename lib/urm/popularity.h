/* How popular each item is. */
#ifndef RS_URM_POPULARITY_H
#define RS_URM_POPULARITY_H

#include "urm/urm.h"

/* popularity[i] = the sum over item i's entries of 2^(-age / half_life), with ages from the latest entry; with a
 * half-life of 0, their number. It is 0 only for an item with no entry. */
recsys_status rs_urm_popularity(const recsys_urm *urm, double half_life, float *popularity);

#endif
