/* Stands in for the whole process's malloc, in order to fail chosen allocations and to count memory. Only one source
 * of a program may include it. */
#ifndef TEST_HARDENING_ALLOCATOR_H
#define TEST_HARDENING_ALLOCATOR_H

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
    FAIL_NONE,
    FAIL_ONE_OF_OURS, /* one of librecsys's own allocations; the next ones work */
    FAIL_ALL_FROM_ONE /* all from one on, also in the C library and the dependencies, as when memory has run out */
} failure_mode;

static struct {
    _Atomic failure_mode mode;
    atomic_long until_failure; /* negative once one has failed */
    atomic_long n_blocks;
    atomic_long bytes, peak_bytes; /* where BLOCKS_ARE_COUNTED */
} allocator;

/* glibc's allocator, and AddressSanitizer's where it is linked in. */
void *__libc_memalign(size_t, size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);
__attribute__((weak)) void *__interceptor_memalign(size_t, size_t), *__interceptor_calloc(size_t, size_t),
    *__interceptor_realloc(void *, size_t), __interceptor_free(void *);
#define REAL(function) (__interceptor_##function ? __interceptor_##function : __libc_##function)

/* AddressSanitizer makes some blocks, such as strdup's, unseen. It finds leaks by itself. */
#define BLOCKS_ARE_COUNTED (!__interceptor_free)

/* These run before the sanitizers have started. */
#define EARLY __attribute__((no_sanitize("address", "undefined", "thread")))

extern const char __executable_start[], etext[];

/* AddressSanitizer ends the process if an allocation fails while it starts a thread. */
EARLY static bool is_spared(const char *caller)
{
    Dl_info library;
    return !BLOCKS_ARE_COUNTED && gettid() != getpid() && dladdr(caller, &library) &&
           strstr(library.dli_fname, "/libc.so");
}

EARLY static bool must_fail(const char *caller)
{
    const bool is_ours = caller >= __executable_start && caller < etext;
    const bool fails = allocator.mode == FAIL_ALL_FROM_ONE
                           ? allocator.until_failure-- <= 0 && !is_spared(caller)
                           : allocator.mode == FAIL_ONE_OF_OURS && is_ours && allocator.until_failure-- == 0;
    if (fails)
        errno = ENOMEM;
    return fails;
}
#define MUST_FAIL must_fail(__builtin_return_address(0))

EARLY static void weigh(void *block, long sign)
{
    if (!BLOCKS_ARE_COUNTED)
        return;
    const long change = sign * (long)malloc_usable_size(block);
    const long bytes = atomic_fetch_add(&allocator.bytes, change) + change;
    for (long peak = allocator.peak_bytes;
         bytes > peak && !atomic_compare_exchange_weak(&allocator.peak_bytes, &peak, bytes);)
        continue;
}

EARLY static void *counted(void *block)
{
    weigh(block, 1);
    allocator.n_blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-definitions-in-headers) */
EARLY void *malloc(size_t size)
{
    return MUST_FAIL ? NULL : counted(REAL(realloc)(NULL, size));
}

EARLY void *calloc(size_t count, size_t size)
{
    return MUST_FAIL ? NULL : counted(REAL(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size)
{
    weigh(block, -1);
    void *resized = MUST_FAIL ? NULL : REAL(realloc)(block, size);
    if (block)
        weigh(resized || size == 0 ? resized : block, 1);
    return block ? resized : counted(resized);
}

EARLY int posix_memalign(void **out, size_t alignment, size_t size)
{
    *out = MUST_FAIL ? NULL : counted(REAL(memalign)(alignment, size));
    return *out ? 0 : ENOMEM;
}

EARLY void free(void *block)
{
    weigh(block, -1);
    allocator.n_blocks -= block != NULL;
    REAL(free)(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-definitions-in-headers) */

#endif
