/* A model that is fitted with a catalogue has its items too, after the rated ones. Its algorithm sees ratings that are
 * joined to it: they have all those items, and their features. */
#ifndef RS_MODEL_JOINING_H
#define RS_MODEL_JOINING_H

#include "model/model.h"

/* Leaves *out NULL if `options` have no catalogue, or `ratings` are joined already. The caller frees it even after a
 * failure. O(entries + the catalogue's size). */
recsys_status rs_join_catalogue(const recsys_options *options, const recsys_urm *ratings, recsys_urm **out);

/* The same with the items and features of a model that has some. Items that it lacks come last, without features. */
recsys_status rs_join_model(const recsys_model *model, const recsys_urm *ratings, recsys_urm **out);

/* As rs_model_describe_as, with the items of `catalogue` added. */
recsys_status rs_model_describe_with(recsys_model *model, const recsys_model *other, const recsys_catalogue *catalogue);

#endif
