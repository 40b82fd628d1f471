/* All of the library's allocation. Sizes are checked for overflow, a count of 0 still gives a block, and a failure
 * returns NULL with the error message set, so the caller only returns RECSYS_ERROR_MEMORY. */
#ifndef RS_CORE_MEMORY_H
#define RS_CORE_MEMORY_H

#include "core/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { RS_CACHE_LINE = 64, RS_HUGE_PAGE = 2 << 20 };

/* Blocks aligned to a cache line; large ones ask for huge pages. rs_calloc zeroes, and rs_copy fills from `source`. */
__attribute__((malloc)) void *rs_alloc(int64_t count, size_t size);
__attribute__((malloc)) void *rs_calloc(int64_t count, size_t size);
__attribute__((malloc)) void *rs_copy(const void *source, int64_t count, size_t size);

/* As rs_alloc, but from 512 KB on it rounds up to huge pages, each of which is as quick to fill as a few dozen small
 * ones. For a few blocks that are filled at once, where that time counts for more than up to 2 MB. */
__attribute__((malloc)) void *rs_alloc_whole_pages(int64_t count, size_t size);

/* As realloc: the result is not aligned to a cache line, and on failure `block` stays as it was. */
void *rs_realloc(void *block, int64_t count, size_t size);

void rs_free(void *block);

/* The same, but the whole huge pages of a block of this size go back to the system now, for the next to use. */
void rs_free_whole_pages(void *block, int64_t count, size_t size);

/* Grows an array geometrically until *capacity >= count. `array` is the address of its pointer, NULL at first. */
recsys_status rs_reserve(void *array, int64_t *capacity, int64_t count, size_t size);

/* Allocate `count` elements for `pointer` and yield a status: RS_TRY(RS_ALLOC(state->norms, n_items)). */
#define RS_ALLOC(pointer, count) (((pointer) = rs_alloc(count, sizeof *(pointer))) ? RECSYS_OK : RECSYS_ERROR_MEMORY)
#define RS_CALLOC(pointer, count) (((pointer) = rs_calloc(count, sizeof *(pointer))) ? RECSYS_OK : RECSYS_ERROR_MEMORY)

/* Counts a handle's owners besides the first, so a zeroed handle has one owner. */
typedef struct {
    atomic_long others;
} rs_references;

/* Owning an immutable handle does not change it, hence const. */
static inline void rs_retain(const rs_references *references)
{
    atomic_fetch_add_explicit((atomic_long *)&references->others, 1, memory_order_relaxed);
}

/* True if the caller was the last owner, and must now free the handle. */
static inline bool rs_release(rs_references *references)
{
    return atomic_fetch_sub_explicit(&references->others, 1, memory_order_acq_rel) == 0;
}

#endif
