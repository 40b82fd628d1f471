/* A file ends in a checksum of all that comes before: the sum of its blocks' hashes, each seeded with the block's
 * number. So threads can hash blocks in any order, each while it is in their cache. */
#ifndef RS_STORE_CHECKSUM_H
#define RS_STORE_CHECKSUM_H

#include "kernels/scan.h"

enum { RS_CHECKSUM_BLOCK = 1 << 18, RS_CHECKSUM_SIZE = sizeof(uint64_t) };

static inline uint64_t rs_block_hash(int32_t simd, const char *bytes, int64_t size, int64_t block)
{
    return rs_scan_kernels_for(simd)->hash(bytes, size, (uint64_t)block);
}

#endif
