/* The user-rating matrix, as the rest of the library sees it. */
#ifndef RS_URM_URM_H
#define RS_URM_URM_H

#include <recsys/urm.h>

#include "core/memory.h"
#include "sparse/assemble.h"
#include "store/storage.h"
#include "urm/features.h"

#include <stdbool.h>

/* The most users, or items: one less than an index could count, since CXSparse holds n + 1 in an int. */
enum { RS_MAX_AXIS = INT32_MAX - 1 };

/* How the events of a pair become its value. AUTO, where nobody has said, keeps the last. */
typedef enum {
    RS_DUPLICATES_AUTO,
    RS_DUPLICATES_LAST,
    RS_DUPLICATES_SUM,
    RS_DUPLICATES_MAX,
    RS_DUPLICATES_ERROR
} rs_duplicates;

/* An entry is a pair of a user and an item, and an event is one time that the pair was given: see urm/events.h. */
struct recsys_urm {
    rs_references references;
    rs_csr ratings;           /* users x items; each row's columns ascend; values are finite, and NULL when all are 1 */
    double *times;            /* of each entry's latest event, in seconds since 1970, or NULL */
    rs_events events;         /* its rows and times are NULL where the entries are the events: use rs_urm_events */
    rs_duplicates duplicates; /* never ERROR, once made */
    bool is_sequence;         /* each user's events were given oldest first, so they have an order without times */
    bool is_weighted;         /* the values are weights that the caller chose, to be used as they are */
    double half_life, present; /* the values were decayed so, unless half_life is 0: see rs_urm_decay_factor */
    rs_ids *user_ids;          /* or NULL */
    rs_ids *item_ids;          /* or NULL */
    rs_features *features;     /* NULL, unless it is joined to a catalogue for a fit: see model/joining.h */
    int64_t n_merged;          /* repeats of a pair that were merged while building */
    int64_t n_skipped;         /* bad rows that were skipped while reading */
    char *read_with;           /* the options that read its file, or NULL */
    char *notes;               /* the caller's own text, from a loaded file, or NULL */
    rs_storage *storage;       /* NULL, or the loaded file that `ratings`, `times` and `events` point into */
};

/* A handle with one reference and every other field 0, for its maker to fill. recsys_urm_free frees the fields. */
recsys_status rs_urm_new(recsys_urm **out);

/* The same, with these users and items, and room for `n_entries`. The offsets are zeroed. */
recsys_status rs_urm_alloc(rs_axis users, rs_axis items, int64_t n_entries, bool has_values, bool has_times,
                           recsys_urm **out);

/* One more reference, which recsys_urm_free gives back. Accepts NULL. */
recsys_urm *rs_urm_retain(const recsys_urm *urm);

/* The maker's last step, which returns `status`. On success it drops values that are all 1 and sets *out; on failure it
 * frees `urm`. */
recsys_status rs_urm_finish(recsys_urm *urm, recsys_status status, recsys_urm **out);

/* For a maker who will change the values: stores the ones, if there is no array yet. */
recsys_status rs_urm_spell_out_values(recsys_urm *urm);

/* Fails, saying that `purpose` needs them, unless the URM has times. */
recsys_status rs_urm_require_times(const recsys_urm *urm, const char *purpose);

rs_axis rs_urm_users(const recsys_urm *urm);
rs_axis rs_urm_items(const recsys_urm *urm);

/* Names an entry for a message, by ids where there are ids: user "ann" and item "tea". */
typedef struct {
    char user[RS_LABEL_SIZE], item[RS_LABEL_SIZE];
} rs_entry_label;
rs_entry_label rs_urm_label(const recsys_urm *urm, int32_t user, int32_t item);

/* The entries k with keep[k] != 0 (all, for NULL), with their events, under the same shape, indices and ids. */
recsys_status rs_urm_select(const recsys_urm *urm, const uint8_t *keep, recsys_urm **out);

/* Every entry, with user u moved to user_map[u] in `users` and item i to item_map[i] in `items`, whose ids it takes. No
 * two move to one place, and -1 leaves one out. A NULL item_map moves no item. */
recsys_status rs_urm_renumber(const recsys_urm *urm, rs_axis users, const int32_t *user_map, rs_axis items,
                              const int32_t *item_map, recsys_urm **out);

/* Whether a map from n_from indices to n_to leaves each as it is. */
bool rs_map_is_identity(const int32_t *map, int32_t n_from, int32_t n_to);

/* `urm` renumbered to `users` and `items` by rs_axis_match, without the entries of those that they lack. Pass
 * rs_urm_users(urm) to leave the users alone. Where no index changes, *out is just a reference to `urm`. The entries
 * that were skipped are those of `urm` less those of *out. */
recsys_status rs_urm_align(const recsys_urm *urm, rs_axis users, rs_axis items, recsys_urm **out);

#endif
