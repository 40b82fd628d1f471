#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 16 };

static void *no_memory(int64_t count, size_t size)
{
    rs_set_error("not enough memory for %.0f more bytes", (double)count * (double)size);
    return NULL;
}

static bool block_size(int64_t count, size_t size, size_t *bytes)
{
    if (count < 0 || __builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX)
        return false;
    *bytes += *bytes == 0;
    return true;
}

static void *allocate(int64_t count, size_t size, bool rounds_up)
{
    size_t bytes = 0;
    void *block = NULL;
    if (!block_size(count, size, &bytes))
        return no_memory(count, size);
    const bool is_huge = bytes >= (rounds_up ? RS_HUGE_PAGE / 4 : 2 * (size_t)RS_HUGE_PAGE);
    if (is_huge && rounds_up)
        bytes += -bytes % RS_HUGE_PAGE;
    if (posix_memalign(&block, is_huge ? RS_HUGE_PAGE : RS_CACHE_LINE, bytes) != 0)
        return no_memory(count, size);
#ifdef MADV_HUGEPAGE
    /* Page faults and TLB misses otherwise cost a fit more than filling its arrays does. Only a hint. */
    if (is_huge)
        madvise(block, bytes - bytes % RS_HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return block;
}

void *rs_alloc(int64_t count, size_t size)
{
    return allocate(count, size, false);
}

void *rs_alloc_whole_pages(int64_t count, size_t size)
{
    return allocate(count, size, true);
}

void *rs_calloc(int64_t count, size_t size)
{
    void *block = rs_alloc(count, size);
    return block ? memset(block, 0, (size_t)count * size) : NULL;
}

void *rs_copy(const void *source, int64_t count, size_t size)
{
    void *block = rs_alloc(count, size);
    return block && count > 0 ? memcpy(block, source, (size_t)count * size) : block;
}

void *rs_realloc(void *block, int64_t count, size_t size)
{
    size_t bytes = 0;
    void *resized = block_size(count, size, &bytes) ? realloc(block, bytes) : NULL;
    return resized ? resized : no_memory(count, size);
}

void rs_free(void *block)
{
    free(block);
}

void rs_free_whole_pages(void *block, int64_t count, size_t size)
{
    const size_t bytes = (size_t)count * size;
    if (bytes >= RS_HUGE_PAGE && (uintptr_t)block % RS_HUGE_PAGE == 0)
        madvise(block, bytes - bytes % RS_HUGE_PAGE, MADV_DONTNEED);
    free(block);
}

recsys_status rs_reserve(void *array, int64_t *capacity, int64_t count, size_t size)
{
    if (count <= *capacity)
        return RECSYS_OK;
    const int64_t step = *capacity + *capacity / 2 + FIRST_CAPACITY;
    const int64_t grown = step > count ? step : count;

    void *block = NULL;
    memcpy(&block, array, sizeof block);
    block = rs_realloc(block, grown, size);
    if (!block)
        return RECSYS_ERROR_MEMORY;
    memcpy(array, &block, sizeof block);
    *capacity = grown;
    return RECSYS_OK;
}
