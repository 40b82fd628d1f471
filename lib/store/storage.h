/* The bytes of a loaded file. A loaded handle owns them, and its large arrays point into them. */
#ifndef RS_STORE_STORAGE_H
#define RS_STORE_STORAGE_H

#include "core/memory.h"

#include <stdbool.h>

typedef struct {
    char *bytes; /* aligned to a cache line; read-only if mapped */
    int64_t size;
    bool is_mapped;
    rs_references references; /* the members of a blend share its file */
} rs_storage;

recsys_status rs_storage_alloc(int64_t size, rs_storage **out);
recsys_status rs_storage_map(int descriptor, int64_t size, rs_storage **out);

static inline rs_storage *rs_storage_retain(rs_storage *storage)
{
    rs_retain(&storage->references);
    return storage;
}

/* Accepts NULL. */
void rs_storage_release(rs_storage *storage);

#endif
