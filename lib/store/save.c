#include "store/store.h"

#include "store/checksum.h"
#include "store/header.h"
#include "store/replace.h"

#include <inttypes.h>
#include <string.h>

/* A file about to be written. */
typedef struct {
    rs_contents contents;
    char header[RS_MAX_HEADER_SIZE];
    int64_t header_size, size;
} plan;

/* Bytes on their way out, gathered a block at a time for the checksum. */
typedef struct {
    FILE *stream; /* NULL: the output is memory, and `block` moves along it */
    char *block;
    int64_t filled, n_blocks;
    uint64_t checksum;
} output;

static recsys_status make_plan(const rs_codec *codec, const void *handle, const char *notes, plan **out)
{
    RS_MASK_TRAPS;
    if (!handle)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the %s to save is NULL", rs_kind_name(codec->kind));
    plan *file = NULL;
    RS_TRY(RS_CALLOC(file, 1));
    file->contents.kind = codec->kind;
    codec->pack(handle, notes, &file->contents);
    const recsys_status status = rs_header_write(&file->contents, file->header, &file->header_size);
    if (status != RECSYS_OK) {
        rs_free(file);
        return status;
    }
    file->size = file->header_size + RS_CHECKSUM_SIZE;
    for (int32_t k = 0; k < file->contents.n_tensors; k++)
        file->size += rs_tensor_size(&file->contents.tensors[k]);
    *out = file;
    return RECSYS_OK;
}

static void end_block(output *to)
{
    to->checksum += rs_block_hash(rs_best_simd(), to->block, to->filled, to->n_blocks++);
    if (!to->stream)
        to->block += to->filled;
    else if (!ferror(to->stream))
        fwrite(to->block, 1, (size_t)to->filled, to->stream);
    to->filled = 0;
}

static void append(output *to, const char *bytes, int64_t size)
{
    while (size > 0) {
        if (to->filled == RS_CHECKSUM_BLOCK)
            end_block(to);
        const int64_t part = rs_min(size, RS_CHECKSUM_BLOCK - to->filled);
        memcpy(to->block + to->filled, bytes, (size_t)part);
        to->filled += part;
        bytes += part;
        size -= part;
    }
}

static void write_all_but_checksum(const plan *file, output *to)
{
    append(to, file->header, file->header_size);
    for (int32_t k = 0; k < file->contents.n_tensors; k++) {
        const rs_tensor *tensor = &file->contents.tensors[k];
        append(to, tensor->data ? tensor->data : &tensor->number, rs_tensor_size(tensor));
    }
    end_block(to);
}

static recsys_status write_to_stream(FILE *stream, const void *context)
{
    output to = {.stream = stream};
    RS_TRY(RS_ALLOC(to.block, RS_CHECKSUM_BLOCK));
    write_all_but_checksum(context, &to);
    fwrite(&to.checksum, sizeof to.checksum, 1, stream);
    rs_free(to.block);
    return RECSYS_OK;
}

static recsys_status write_to_memory(const plan *file, int64_t capacity, char *buffer)
{
    if (capacity < file->size)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "capacity is %" PRId64 ", but %" PRId64 " bytes are needed", capacity,
                       file->size);
    output to = {.block = buffer};
    write_all_but_checksum(file, &to);
    memcpy(buffer + file->size - RS_CHECKSUM_SIZE, &to.checksum, sizeof to.checksum);
    return RECSYS_OK;
}

recsys_status rs_store_save(const rs_codec *codec, const void *handle, const char *notes, const char *path)
{
    plan *file = NULL;
    RS_TRY(make_plan(codec, handle, notes, &file));
    const recsys_status status = rs_replace_file(path, write_to_stream, file);
    rs_free(file);
    return status;
}

recsys_status rs_store_save_buffer(const rs_codec *codec, const void *handle, const char *notes, int64_t capacity,
                                   void *buffer, int64_t *size)
{
    RS_REQUIRE(size);
    plan *file = NULL;
    RS_TRY(make_plan(codec, handle, notes, &file));
    const recsys_status status = buffer ? write_to_memory(file, capacity, buffer) : RECSYS_OK;
    if (status == RECSYS_OK)
        *size = file->size;
    rs_free(file);
    return status;
}
