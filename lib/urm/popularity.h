/* How popular each item is. */
#ifndef RS_URM_POPULARITY_H
#define RS_URM_POPULARITY_H

#include "urm/urm.h"

/* popularity[i] = the number of item i's positive entries. With a half-life above 0, an entry counts for the sum of
 * 2^(-age / half_life) over its positive events, but at most 1, so that no one user makes an item popular. It is 0 only
 * for an item with no positive entry. O(events). */
recsys_status rs_urm_popularity(const recsys_urm *urm, double half_life, float *popularity);

#endif
