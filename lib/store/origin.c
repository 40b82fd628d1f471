#include "store/origin.h"

#include "core/parallel.h"
#include "store/checksum.h"
#include "store/system_error.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TASK_SIZE = 8 * RS_CHECKSUM_BLOCK, /* a huge page, so that no two threads wait on one page fault */
    BYTES_PER_THREAD = 2 * TASK_SIZE   /* less is read sooner than a thread is sure to start */
};

typedef struct {
    const rs_origin *origin;
    rs_header *header;
    rs_storage *storage;
    int32_t simd;
    _Atomic uint64_t checksum;
} fetch;

static recsys_status regular_file_size(int descriptor, int64_t *size)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return rs_system_error("cannot read it");
    if (!S_ISREG(file.st_mode))
        return rs_fail(RECSYS_ERROR_IO, "%s", S_ISDIR(file.st_mode) ? "it is a folder" : "it is not a regular file");
    *size = file.st_size;
    return RECSYS_OK;
}

recsys_status rs_origin_open(const char *path, rs_origin *out)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    *out = (rs_origin){.descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (out->descriptor < 0)
        return rs_system_error("cannot open it");
    const recsys_status status = regular_file_size(out->descriptor, &out->size);
    if (status != RECSYS_OK)
        close(out->descriptor);
    return status;
}

recsys_status rs_origin_from_memory(const void *buffer, int64_t size, rs_origin *out)
{
    RS_REQUIRE(buffer);
    if (size < 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "size is %" PRId64, size);
    *out = (rs_origin){.memory = buffer, .size = size};
    return RECSYS_OK;
}

/* Copies bytes `start` to `end` - 1 of the origin to the same place in `bytes`. */
static recsys_status copy_range(const rs_origin *origin, int64_t start, int64_t end, char *bytes)
{
    if (origin->memory) {
        memcpy(bytes + start, origin->memory + start, (size_t)(end - start));
        return RECSYS_OK;
    }
    while (start < end) {
        const ssize_t n_read = pread(origin->descriptor, bytes + start, (size_t)(end - start), start);
        if (n_read == 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "cut short while it was being read");
        if (n_read < 0 && errno != EINTR)
            return rs_system_error("cannot read it");
        start += rs_max(n_read, 0);
    }
    return RECSYS_OK;
}

recsys_status rs_origin_header(const rs_origin *origin, rs_header **out)
{
    const int64_t size = rs_min(origin->size, RS_MAX_HEADER_SIZE);
    char *start = rs_alloc(size, 1);
    rs_header *header = rs_calloc(1, sizeof *header);
    recsys_status status = start && header ? copy_range(origin, 0, size, start) : RECSYS_ERROR_MEMORY;
    if (status == RECSYS_OK)
        status = rs_header_read(start, origin->size, header);
    rs_free(start);
    if (status != RECSYS_OK) {
        rs_free(header);
        return status;
    }
    *out = header;
    return RECSYS_OK;
}

/* Looks at the floats among bytes `start` to `end` - 1, which are in the cache now and will not be later. */
static void survey_floats(const fetch *job, int64_t start, int64_t end)
{
    rs_contents *contents = &job->header->contents;
    for (rs_tensor *tensor = contents->tensors; tensor < contents->tensors + contents->n_tensors; tensor++) {
        const int64_t place = job->header->size + tensor->start, first = rs_max(start, place);
        const int64_t count = (rs_min(end, place + rs_tensor_size(tensor)) - first) / (int64_t)sizeof(float);
        if (tensor->type == RS_F32 && count > 0)
            tensor->findings |=
                rs_scan_kernels_for(job->simd)->survey((const float *)(job->storage->bytes + first), count);
    }
}

static recsys_status fetch_blocks(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    fetch *job = context;
    char *bytes = job->storage->bytes;
    const int64_t task_end = rs_min((task + 1) * TASK_SIZE, job->origin->size - RS_CHECKSUM_SIZE);
    for (int64_t start = task * TASK_SIZE; start < task_end; start += RS_CHECKSUM_BLOCK) {
        const int64_t end = rs_min(start + RS_CHECKSUM_BLOCK, task_end);
        if (!job->storage->is_mapped)
            RS_TRY(copy_range(job->origin, start, end, bytes));
        job->checksum += rs_block_hash(job->simd, bytes + start, end - start, start / RS_CHECKSUM_BLOCK);
        survey_floats(job, start, end);
    }
    return RECSYS_OK;
}

static recsys_status fill_and_check(const rs_origin *origin, const rs_run *run, rs_header *header, rs_storage *storage)
{
    const int64_t checked = origin->size - RS_CHECKSUM_SIZE;
    fetch job = {origin, header, storage, run->simd, 0};
    RS_TRY(rs_parallel_for(rs_workers(run->threads, checked / BYTES_PER_THREAD), rs_blocks(checked, TASK_SIZE),
                           fetch_blocks, &job));
    if (!storage->is_mapped)
        RS_TRY(copy_range(origin, checked, origin->size, storage->bytes));

    uint64_t stored = 0;
    memcpy(&stored, storage->bytes + checked, sizeof stored);
    return stored == job.checksum ? RECSYS_OK : rs_fail(RECSYS_ERROR_FORMAT, "damaged: its checksum does not match");
}

recsys_status rs_origin_fetch(const rs_origin *origin, bool map, const rs_run *run, rs_header *header, rs_storage **out)
{
    rs_storage *storage = NULL;
    RS_TRY(map ? rs_storage_map(origin->descriptor, origin->size, &storage) : rs_storage_alloc(origin->size, &storage));
    const recsys_status status = fill_and_check(origin, run, header, storage);
    if (status != RECSYS_OK) {
        rs_storage_release(storage);
        return status;
    }
    for (int32_t k = 0; k < header->contents.n_tensors; k++)
        header->contents.tensors[k].data = storage->bytes + header->size + header->contents.tensors[k].start;
    *out = storage;
    return RECSYS_OK;
}
