#include "urm/ids.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOTS = 16, SPARSE_SLOTS = 1 << 14, BATCH = 64 };

/* An id of up to eight bytes is its own key, padded with zeros. A longer one's key has a zero first byte, which no id
 * has, then two bytes of length, and then its start in `bytes`. So a look-up reads one place in memory, or two. */
typedef struct {
    uint64_t key;
    uint32_t hash;
    uint32_t place; /* the id's index + 1; 0 where the slot is free */
} slot;

/* The ids lie end to end in `bytes`, under a hash table with linear probing that is at most two thirds full, or a
 * quarter while it is small, since each further probe is a mispredicted branch. */
struct rs_ids {
    rs_references references;
    int32_t count;
    char *bytes;
    int64_t *starts; /* count + 1 */
    int64_t bytes_capacity, starts_capacity;
    slot *slots;
    uint32_t mask; /* slots - 1 */
    uint64_t seed; /* an address, so that no file can be made to collide; no result depends on it */
};

/* The least mask, from `mask` up, whose table may hold `count` ids. */
static uint32_t mask_for(int32_t count, uint32_t mask)
{
    while ((uint32_t)count > (mask < SPARSE_SLOTS ? mask / 4 : mask / 3 * 2))
        mask = 2 * mask + 1;
    return mask;
}

/* An empty table with room for `count` ids in `size` bytes. */
static recsys_status make_room(int32_t count, int64_t size, rs_ids **out)
{
    rs_ids *ids = NULL;
    RS_TRY(RS_CALLOC(ids, 1));
    ids->mask = mask_for(count, FIRST_SLOTS - 1);
    ids->seed = (uintptr_t)ids;
    ids->bytes_capacity = size;
    ids->starts_capacity = (int64_t)count + 1;
    ids->bytes = rs_alloc_whole_pages(size, 1);
    ids->starts = rs_alloc_whole_pages(ids->starts_capacity, sizeof *ids->starts);
    ids->slots = rs_alloc_whole_pages((int64_t)ids->mask + 1, sizeof *ids->slots);
    if (!ids->bytes || !ids->starts || !ids->slots) {
        rs_ids_release(ids);
        return RECSYS_ERROR_MEMORY;
    }
    ids->starts[0] = 0;
    memset(ids->slots, 0, ((size_t)ids->mask + 1) * sizeof *ids->slots);
    *out = ids;
    return RECSYS_OK;
}

recsys_status rs_ids_new(rs_ids **out)
{
    return make_room(0, 0, out);
}

recsys_status rs_ids_copy(const rs_ids *ids, rs_ids **out)
{
    rs_ids *copy = NULL;
    RS_TRY(RS_CALLOC(copy, 1));
    copy->count = ids->count;
    copy->mask = ids->mask;
    copy->seed = ids->seed;
    copy->bytes_capacity = ids->starts[ids->count];
    copy->starts_capacity = (int64_t)ids->count + 1;
    copy->bytes = rs_copy(ids->bytes, copy->bytes_capacity, 1);
    copy->starts = rs_copy(ids->starts, copy->starts_capacity, sizeof *ids->starts);
    copy->slots = rs_copy(ids->slots, (int64_t)ids->mask + 1, sizeof *ids->slots);
    if (!copy->bytes || !copy->starts || !copy->slots) {
        rs_ids_release(copy);
        return RECSYS_ERROR_MEMORY;
    }
    *out = copy;
    return RECSYS_OK;
}

rs_ids *rs_ids_retain(const rs_ids *ids)
{
    if (ids)
        rs_retain(&ids->references);
    return (rs_ids *)ids;
}

void rs_ids_release(rs_ids *ids)
{
    if (!ids || !rs_release(&ids->references))
        return;
    rs_free(ids->bytes);
    rs_free(ids->starts);
    rs_free(ids->slots);
    rs_free(ids);
}

int32_t rs_ids_count(const rs_ids *ids)
{
    return ids ? ids->count : 0;
}

const char *rs_ids_name(const rs_ids *ids, int32_t index)
{
    return index >= 0 && index < rs_ids_count(ids) ? ids->bytes + ids->starts[index] : NULL;
}

rs_span rs_ids_span(const rs_ids *ids, int32_t index)
{
    const char *name = rs_ids_name(ids, index);
    return name ? (rs_span){name, (size_t)(ids->starts[index + 1] - ids->starts[index] - 1)} : rs_span_of("");
}

void rs_ids_measure(const rs_ids *ids, int64_t n, const int32_t *indices, int64_t *offsets)
{
    const int64_t *starts = ids->starts;
    int64_t end = offsets[0] = 0;
    for (int64_t k = 0; k < n; k++)
        offsets[k + 1] = end += indices[k] < 0 ? 0 : starts[indices[k] + 1] - starts[indices[k]] - 1;
}

/* A copy of fixed length is one move, and the next id overwrites its excess. */
void rs_ids_gather(const rs_ids *ids, int64_t n, const int32_t *indices, const int64_t *offsets, char *bytes)
{
    const int64_t last_safe = ids->starts[ids->count] - RS_ID_SLACK;
    for (int64_t k = 0; k < n; k++) {
        const int64_t start = ids->starts[rs_max(indices[k], 0)], length = offsets[k + 1] - offsets[k];
        if (length <= RS_ID_SLACK && start <= last_safe)
            memcpy(bytes + offsets[k], ids->bytes + start, RS_ID_SLACK);
        else
            memcpy(bytes + offsets[k], ids->bytes + start, (size_t)length);
    }
}

rs_span rs_ids_bytes(const rs_ids *ids)
{
    return ids ? (rs_span){ids->bytes, (size_t)ids->starts[ids->count]} : (rs_span){"", 0};
}

static inline uint64_t load(const char *bytes, size_t width)
{
    uint64_t word = 0;
    memcpy(&word, bytes, width);
    return le64toh(word);
}

static inline bool is_short(rs_span id)
{
    return id.length <= sizeof(uint64_t);
}

/* Reads no byte past the id: the loads overlap. */
static inline uint64_t short_key(rs_span id)
{
    const size_t last = id.length - 1;
    if (id.length >= 4)
        return load(id.bytes, 4) | load(id.bytes + last - 3, 4) << 8 * (last - 3);
    if (id.length == 0)
        return 0;
    return load(id.bytes, 1) | load(id.bytes + last / 2, 1) << 8 * (last / 2) | load(id.bytes + last, 1) << 8 * last;
}

static inline rs_span long_id(const rs_ids *ids, uint64_t key)
{
    return key & 0xFF ? (rs_span){ids->bytes, 0} : (rs_span){ids->bytes + (key >> 24), key >> 8 & 0xFFFF};
}

static inline bool long_ids_equal(rs_span a, rs_span b)
{
    if (a.length != b.length)
        return false;
    const size_t last = a.length - 8;
    uint64_t differences = load(a.bytes + last, 8) ^ load(b.bytes + last, 8);
    for (size_t at = 0; at < last; at += 8)
        differences |= load(a.bytes + at, 8) ^ load(b.bytes + at, 8);
    return differences == 0;
}

static inline rs_id_query ask_by_key(const rs_ids *ids, rs_span id, uint64_t key)
{
    const uint64_t hash = is_short(id) ? rs_random_bits(&(rs_random){key ^ ids->seed})
                                       : XXH3_64bits_withSeed(id.bytes, id.length, ids->seed);
    __builtin_prefetch(ids->slots + (hash & ids->mask));
    return (rs_id_query){id, key, (uint32_t)hash};
}

static inline rs_id_query ask(const rs_ids *ids, rs_span id)
{
    return ask_by_key(ids, id, is_short(id) ? short_key(id) : 0);
}

void rs_ids_ask(const rs_ids *ids, rs_span id, rs_id_query *query)
{
    *query = ask_by_key(ids, id, rs_id_start(id));
}

/* From `at` on, the first slot that is free or has this hash. */
static inline uint32_t probe(const rs_ids *ids, uint32_t hash, uint32_t at)
{
    at &= ids->mask;
    while (ids->slots[at].hash != hash && ids->slots[at].place)
        at = (at + 1) & ids->mask;
    return at;
}

/* From a slot that probe() gave, the slot that holds `id`, or the free one where it belongs. */
static inline slot *locate(const rs_ids *ids, const rs_id_query *query, uint32_t at)
{
    for (; ids->slots[at].place; at = probe(ids, query->hash, at + 1)) {
        const uint64_t key = ids->slots[at].key;
        if (is_short(query->id) ? key == query->key : long_ids_equal(query->id, long_id(ids, key)))
            break;
    }
    return ids->slots + at;
}

/* The first pass fetches the long ids that the second compares. */
void rs_ids_answer(const rs_ids *ids, int32_t n, const rs_id_query *queries, int32_t *indices)
{
    uint32_t *at = (uint32_t *)indices;
    for (int32_t k = 0; k < n; k++) {
        at[k] = probe(ids, queries[k].hash, queries[k].hash);
        if (!is_short(queries[k].id)) {
            const rs_span stored = long_id(ids, ids->slots[at[k]].key);
            __builtin_prefetch(stored.bytes);
            __builtin_prefetch(stored.bytes + stored.length);
        }
    }
    for (int32_t k = 0; k < n; k++)
        indices[k] = (int32_t)locate(ids, &queries[k], at[k])->place - 1;
}

/* A NUL at either end would give the key of another id, so such a span is asked for as an empty one. */
void rs_ids_find_spans(const rs_ids *ids, int64_t n, const rs_span *spans, int32_t *indices)
{
    for (int64_t k = 0; !ids && k < n; k++)
        indices[k] = -1;
    for (int64_t first = 0; ids && first < n; first += BATCH) {
        rs_id_query queries[BATCH];
        const int32_t count = (int32_t)rs_min(BATCH, n - first);
        for (int32_t k = 0; k < count; k++) {
            const rs_span id = spans[first + k];
            queries[k] = ask(ids, id.length > 0 && id.bytes[0] && id.bytes[id.length - 1] ? id : rs_span_of(""));
        }
        rs_ids_answer(ids, count, queries, indices + first);
    }
}

void rs_ids_find_strings(const rs_ids *ids, int64_t n, const char *const *strings, int32_t *indices)
{
    for (int64_t first = 0; first < n; first += BATCH) {
        rs_span spans[BATCH];
        const int32_t count = (int32_t)rs_min(BATCH, n - first);
        for (int32_t k = 0; k < count; k++)
            spans[k] = rs_span_of(strings[first + k]);
        rs_ids_find_spans(ids, count, spans, indices + first);
    }
}

int32_t rs_ids_find(const rs_ids *ids, const char *id)
{
    int32_t index = -1;
    rs_ids_find_strings(ids, 1, &id, &index);
    return index;
}

const char *rs_id_fault(rs_span id)
{
    if (id.length == 0)
        return "is empty";
    if (id.length > RS_MAX_ID_LENGTH)
        return "is longer than the limit of 4096 bytes";
    for (size_t k = 0; k < id.length; k++)
        if (id.bytes[k] == '\n' || id.bytes[k] == '\r' || !id.bytes[k])
            return id.bytes[k] ? "holds a line break" : "holds a NUL";
    return NULL;
}

static recsys_status reserve_slots(rs_ids *ids)
{
    const uint32_t mask = mask_for(ids->count, ids->mask);
    if (mask == ids->mask)
        return RECSYS_OK;
    slot *slots = NULL;
    RS_TRY(RS_CALLOC(slots, (int64_t)mask + 1));
    for (uint32_t old = 0; old <= ids->mask; old++) {
        if (!ids->slots[old].place)
            continue;
        uint32_t at = ids->slots[old].hash & mask;
        while (slots[at].place)
            at = (at + 1) & mask;
        slots[at] = ids->slots[old];
    }
    rs_free(ids->slots);
    ids->slots = slots;
    ids->mask = mask;
    return RECSYS_OK;
}

static recsys_status store(rs_ids *ids, rs_span id)
{
    const char *fault = rs_id_fault(id);
    if (fault)
        return rs_fail(id.length > RS_MAX_ID_LENGTH ? RECSYS_ERROR_LIMIT : RECSYS_ERROR_DATA, "the id " RS_SPAN " %s",
                       RS_SHOW(id), fault);
    if (ids->count == INT32_MAX || ids->starts[ids->count] >> 40)
        return rs_fail(RECSYS_ERROR_LIMIT, "the ids are past the limit of %d, or of 2^40 bytes", INT32_MAX);

    const int64_t start = ids->starts[ids->count];
    const int64_t end = start + (int64_t)id.length + 1;
    RS_TRY(rs_reserve(&ids->bytes, &ids->bytes_capacity, end, 1));
    RS_TRY(rs_reserve(&ids->starts, &ids->starts_capacity, (int64_t)ids->count + 2, sizeof *ids->starts));
    memcpy(ids->bytes + start, id.bytes, id.length);
    ids->bytes[end - 1] = '\0';
    ids->starts[++ids->count] = end;
    return RECSYS_OK;
}

static inline slot slot_for(const rs_ids *ids, const rs_id_query *query, int32_t index)
{
    const uint64_t long_key = (uint64_t)ids->starts[index] << 24 | query->id.length << 8;
    return (slot){is_short(query->id) ? query->key : long_key, query->hash, (uint32_t)index + 1};
}

recsys_status rs_ids_add(rs_ids *ids, rs_span id, int32_t *index)
{
    RS_TRY(reserve_slots(ids));
    const rs_id_query query = ask(ids, id);
    slot *found = locate(ids, &query, probe(ids, query.hash, query.hash));
    if (!found->place) {
        RS_TRY(store(ids, id));
        *found = slot_for(ids, &query, ids->count - 1);
    }
    *index = (int32_t)found->place - 1;
    return RECSYS_OK;
}

recsys_status rs_ids_add_new(rs_ids *ids, rs_span id)
{
    const int32_t next = ids->count;
    int32_t index = 0;
    RS_TRY(rs_ids_add(ids, id, &index));
    return index == next ? RECSYS_OK : rs_fail(RECSYS_ERROR_DATA, "the id " RS_SPAN " is given twice", RS_SHOW(id));
}

/* Finds where id `index` of the stored form, which fills `bytes`, ends, and asks for its slot. */
static inline recsys_status ask_stored(rs_ids *ids, int32_t index, rs_id_query *query)
{
    const int64_t start = ids->starts[index];
    if (start == ids->bytes_capacity)
        return rs_fail(RECSYS_ERROR_FORMAT, "fewer ids are stored than there should be: only %d", index);
    const rs_span id = {ids->bytes + start, strlen(ids->bytes + start)};
    if (id.length == 0 || id.length > RS_MAX_ID_LENGTH)
        return rs_fail(id.length ? RECSYS_ERROR_LIMIT : RECSYS_ERROR_FORMAT, "a stored id %s", rs_id_fault(id));
    *query = ask(ids, id);
    __builtin_prefetch(ids->slots + ((query->hash + 1) & ids->mask)); /* which may lie in the next cache line */
    ids->starts[index + 1] = start + (int64_t)id.length + 1;
    return RECSYS_OK;
}

static inline recsys_status place_stored(rs_ids *ids, const rs_id_query *query)
{
    slot *found = locate(ids, query, probe(ids, query->hash, query->hash));
    if (found->place)
        return rs_fail(RECSYS_ERROR_FORMAT, "the id " RS_SPAN " is given twice", RS_SHOW(query->id));
    *found = slot_for(ids, query, ids->count++);
    return RECSYS_OK;
}

/* Each id is placed a batch after it was asked for, when its slot has arrived from memory. */
static recsys_status index_stored(rs_ids *ids, int32_t count)
{
    rs_id_query queries[BATCH];
    for (int64_t index = 0; index < (int64_t)count + BATCH; index++) {
        if (index >= BATCH)
            RS_TRY(place_stored(ids, &queries[index % BATCH]));
        if (index < count)
            RS_TRY(ask_stored(ids, (int32_t)index, &queries[index % BATCH]));
    }
    if (ids->starts[count] < ids->bytes_capacity)
        return rs_fail(RECSYS_ERROR_FORMAT, "more ids are stored than the %d there should be", count);
    return RECSYS_OK;
}

recsys_status rs_ids_from_bytes(const char *bytes, size_t size, int32_t count, rs_ids **out)
{
    if (count < 0 || (size_t)count > size / 2 || (size > 0 && bytes[size - 1] != '\0') || size >> 40)
        return rs_fail(RECSYS_ERROR_FORMAT, "%zu stored bytes are not %d ids", size, count);
    if (memchr(bytes, '\n', size) || memchr(bytes, '\r', size))
        return rs_fail(RECSYS_ERROR_FORMAT, "a stored id holds a line break");
    rs_ids *ids = NULL;
    RS_TRY(make_room(count, (int64_t)size, &ids));
    memcpy(ids->bytes, bytes, size);
    const recsys_status status = index_stored(ids, count);
    if (status == RECSYS_OK)
        *out = ids;
    else
        rs_ids_release(ids);
    return status;
}
