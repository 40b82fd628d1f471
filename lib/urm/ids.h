/* The ids of a matrix's users or items: distinct byte strings without a NUL, looked up both ways. */
#ifndef RS_URM_IDS_H
#define RS_URM_IDS_H

#include "core/status.h"
#include "urm/span.h"

#include <endian.h>

enum { RS_MAX_ID_LENGTH = 4096, RS_LABEL_SIZE = 80 };

/* Reference-counted. Only its maker adds to it, and only before sharing it. NULL stands for "no ids" wherever a
 * table is only looked at, retained or released. */
typedef struct rs_ids rs_ids;

recsys_status rs_ids_new(rs_ids **out);
recsys_status rs_ids_copy(const rs_ids *ids, rs_ids **out);
rs_ids *rs_ids_retain(const rs_ids *ids);
void rs_ids_release(rs_ids *ids);

/* Why `id` cannot be an id, as words that follow "the id", or NULL if it can. */
const char *rs_id_fault(rs_span id);

/* The index of `id`, which is the next free one if it is new. Fails on an id with a fault. */
recsys_status rs_ids_add(rs_ids *ids, rs_span id, int32_t *index);

/* The same, where an id that is already there is an error. */
recsys_status rs_ids_add_new(rs_ids *ids, rs_span id);

int32_t rs_ids_count(const rs_ids *ids);

/* NULL if `index` is out of range. */
const char *rs_ids_name(const rs_ids *ids, int32_t index);

/* The same with its length; empty if `index` is out of range. */
rs_span rs_ids_span(const rs_ids *ids, int32_t index);

/* Lays the ids of n indices end to end, where -1 takes no room: first their n + 1 offsets, and then their bytes, for
 * which there must be RS_ID_SLACK more than the last offset. */
enum { RS_ID_SLACK = 32 };
void rs_ids_measure(const rs_ids *ids, int64_t n, const int32_t *indices, int64_t *offsets);
void rs_ids_gather(const rs_ids *ids, int64_t n, const int32_t *indices, const int64_t *offsets, char *bytes);

/* -1 for an unknown or NULL id. No look-up allocates; those in bulk overlap their cache misses. */
int32_t rs_ids_find(const rs_ids *ids, const char *id);
void rs_ids_find_strings(const rs_ids *ids, int64_t n, const char *const *strings, int32_t *indices);
void rs_ids_find_spans(const rs_ids *ids, int64_t n, const rs_span *spans, int32_t *indices);

/* A look-up in two steps, so that other work can hide the wait for memory between them. `ids` is not NULL, and
 * `id` is not empty and lies in a buffer where eight bytes may be read from its start. */
typedef struct {
    rs_span id;
    uint64_t key;
    uint32_t hash;
} rs_id_query;

/* An id's first eight bytes, padded with zeros. One masked load spares the branches on its length. */
static inline uint64_t rs_id_start(rs_span id)
{
    uint64_t word = 0;
    memcpy(&word, id.bytes, sizeof word);
    return le64toh(word) & UINT64_MAX >> (id.length < 8 ? 64 - 8 * id.length : 0);
}

/* Whether `id` is the one that was asked for. */
static inline bool rs_id_repeats(const rs_id_query *query, rs_span id)
{
    return rs_id_start(id) == query->key && id.length == query->id.length &&
           (id.length <= 8 || rs_spans_equal(id, query->id));
}

void rs_ids_ask(const rs_ids *ids, rs_span id, rs_id_query *query);
void rs_ids_answer(const rs_ids *ids, int32_t n, const rs_id_query *queries, int32_t *indices);

/* The stored form: every id in order, each followed by a NUL. Borrowed. */
rs_span rs_ids_bytes(const rs_ids *ids);

/* Copies the stored form, after checking that it holds exactly `count` distinct, valid ids. */
recsys_status rs_ids_from_bytes(const char *bytes, size_t size, int32_t count, rs_ids **out);

/* The users, or the items, of a matrix or a model. */
typedef struct {
    int32_t count;
    const rs_ids *ids; /* NULL if they have none */
    bool has_unrated;  /* items of a catalogue come last, so a shorter axis can be matched to it by position */
} rs_axis;

/* For a message: the id in quotes, or failing that the index. Returns `buffer`. */
const char *rs_label(const rs_ids *ids, int32_t index, char buffer[RS_LABEL_SIZE]);

/* (*map)[i] is the index in `to` of i in `from`, or -1. The caller frees *map. Errors speak of `what`, such as "users".
 * - If both have ids they are matched by id, and it is an error if they have none in common.
 * - Otherwise they are matched by position. It is an error if the counts differ, or if one side's ids are the positions
 *   in another order, since either could then be meant. */
recsys_status rs_axis_match(rs_axis from, rs_axis to, const char *what, int32_t **map);

/* The same where all of `from` may well be new, unless their ids look like those of `to` misspelt: 7.0 for 7. */
recsys_status rs_axis_match_or_new(rs_axis from, rs_axis to, const char *what, int32_t **map);

/* Fails, naming the argument `what`, unless `indices` holds n >= 0 of the axis's indices, or -1. */
recsys_status rs_axis_check(rs_axis axis, const char *what, int64_t n, const int32_t *indices);

/* The bulk look-ups of the public API, with their arguments checked. */
recsys_status rs_axis_names(rs_axis axis, const char *what, int64_t n, const int32_t *indices, const char **ids);
recsys_status rs_axis_indices(rs_axis axis, const char *what, int64_t n, const char *const *ids, int32_t *indices);

#endif
