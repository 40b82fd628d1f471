#include "store/storage.h"

#include "core/memory.h"
#include "store/system_error.h"

#include <sys/mman.h>

recsys_status rs_storage_alloc(int64_t size, rs_storage **out)
{
    rs_storage *storage = NULL;
    RS_TRY(RS_ALLOC(storage, 1));
    *storage = (rs_storage){.bytes = rs_alloc_whole_pages(size, 1), .size = size};
    if (!storage->bytes) {
        rs_free(storage);
        return RECSYS_ERROR_MEMORY;
    }
    *out = storage;
    return RECSYS_OK;
}

recsys_status rs_storage_map(int descriptor, int64_t size, rs_storage **out)
{
    void *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (bytes == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
        return rs_system_error("cannot map it");
    rs_storage *storage = rs_copy(&(rs_storage){bytes, size, true}, 1, sizeof *storage);
    if (!storage) {
        munmap(bytes, (size_t)size);
        return RECSYS_ERROR_MEMORY;
    }
    *out = storage;
    return RECSYS_OK;
}

void rs_storage_release(rs_storage *storage)
{
    if (!storage || !rs_release(&storage->references))
        return;
    if (storage->is_mapped)
        munmap(storage->bytes, (size_t)storage->size);
    else
        rs_free(storage->bytes);
    rs_free(storage);
}
