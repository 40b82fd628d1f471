/* Gives changed bytes the right checksum again, so that a test reaches the checks behind it. Written from
 * docs/file-format.md, not from the library's code. */
#ifndef TEST_SUPPORT_RESEAL_H
#define TEST_SUPPORT_RESEAL_H

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline void reseal(char *bytes, size_t size)
{
    const size_t block = (size_t)256 * 1024;
    uint64_t sum = 0;
    if (size < sizeof sum)
        return;
    const size_t checked = size - sizeof sum;
    for (size_t start = 0; start < checked; start += block)
        sum += XXH3_64bits_withSeed(bytes + start, checked - start < block ? checked - start : block, start / block);
    memcpy(bytes + checked, &sum, sizeof sum);
}

#endif
