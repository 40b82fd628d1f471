/* Saving and loading any kind of handle. Each kind supplies a codec, which turns a handle into tensors and back. */
#ifndef RS_STORE_STORE_H
#define RS_STORE_STORE_H

#include "core/run.h"
#include "store/contents.h"
#include "store/storage.h"

/* A file in memory, whose layout and checksum are right. */
typedef struct {
    const rs_contents *contents;
    rs_storage *storage; /* until the codec takes it */
    rs_run run;
} rs_loaded;

static inline rs_storage *rs_take_storage(rs_loaded *file)
{
    rs_storage *storage = file->storage;
    file->storage = NULL;
    return storage;
}

typedef struct {
    int32_t kind; /* 0 loads any */
    /* `notes`, unless NULL, replace the handle's own. */
    void (*pack)(const void *handle, const char *notes, rs_contents *contents);
    /* Checks all that the rest of the library assumes of the handle. `out` is the address of a handle pointer. */
    recsys_status (*unpack)(rs_loaded *file, void *out);
} rs_codec;

/* These check their arguments, and do the work of the public calls of like names. */
recsys_status rs_store_save(const rs_codec *codec, const void *handle, const char *notes, const char *path);
recsys_status rs_store_save_buffer(const rs_codec *codec, const void *handle, const char *notes, int64_t capacity,
                                   void *buffer, int64_t *size);
recsys_status rs_store_load(const rs_codec *codec, const char *path, const recsys_options *options, void *out);
recsys_status rs_store_load_buffer(const rs_codec *codec, const void *buffer, int64_t size,
                                   const recsys_options *options, void *out);

#endif
