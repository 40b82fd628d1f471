#include "store/header.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "store/checksum.h"

#include <jansson.h>
#include <string.h>

/* The greatest power of two, up to a cache line, that divides the tensor's size. */
static int64_t alignment_kept(const rs_tensor *tensor)
{
    const int64_t size = rs_tensor_size(tensor) | RS_CACHE_LINE;
    return size & -size;
}

/* safetensors allows no padding. In falling order of alignment_kept, every tensor starts on a multiple of its own: so
 * on a whole element, and on a cache line if its rows are whole cache lines. Ties keep their order. */
static void order_for_alignment(rs_contents *contents)
{
    rs_tensor *tensors = contents->tensors;
    for (int32_t k = 1; k < contents->n_tensors; k++) {
        const rs_tensor moving = tensors[k];
        int32_t place = k;
        for (; place > 0 && alignment_kept(&tensors[place - 1]) < alignment_kept(&moving); place--)
            tensors[place] = tensors[place - 1];
        tensors[place] = moving;
    }
}

static bool describe_tensor(json_t *root, const rs_tensor *tensor)
{
    static const char *const shapes[] = {"[]", "[I]", "[II]"};
    json_t *shape = json_pack(shapes[tensor->rank], (json_int_t)tensor->shape[0], (json_int_t)tensor->shape[1]);
    const json_int_t start = tensor->start, end = start + rs_tensor_size(tensor);
    json_t *entry =
        json_pack("{sssos[II]}", "dtype", rs_dtype_name(tensor->type), "shape", shape, "data_offsets", start, end);
    return json_object_set_new(root, tensor->name, entry) == 0;
}

/* The length of the JSON, which is written if it fits; 0 if memory runs out. */
static size_t write_json(const rs_contents *contents, const rs_tensor *checksum, char *text, size_t capacity)
{
    json_t *root = json_pack("{s{ssssssss}}", "__metadata__", "format", RS_FORMAT_NAME, "version",
                             contents->is_format_2 ? "2" : "1", "kind", rs_kind_name(contents->kind), "options",
                             contents->options ? contents->options : "");
    bool is_whole = root != NULL;
    for (int32_t k = 0; is_whole && k < contents->n_tensors; k++)
        is_whole = describe_tensor(root, &contents->tensors[k]);
    is_whole = is_whole && describe_tensor(root, checksum);
    const size_t length = is_whole ? json_dumpb(root, text, capacity, JSON_COMPACT) : 0;
    json_decref(root);
    return length;
}

recsys_status rs_header_write(rs_contents *contents, char *header, int64_t *header_size)
{
    rs_tensor checksum = {RS_CHECKSUM_TENSOR, RS_U8, 1, {RS_CHECKSUM_SIZE, 1}};
    order_for_alignment(contents);
    for (int32_t k = 0; k < contents->n_tensors; k++) {
        contents->tensors[k].start = checksum.start;
        checksum.start += rs_tensor_size(&contents->tensors[k]);
    }

    const size_t capacity = RS_MAX_HEADER_SIZE - RS_LENGTH_SIZE;
    const size_t length = write_json(contents, &checksum, header + RS_LENGTH_SIZE, capacity);
    if (length == 0)
        return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory for a file's header");
    if (length > capacity)
        return rs_fail(RECSYS_ERROR_LIMIT, "the header would be longer than %d bytes", RS_MAX_HEADER_SIZE);

    *header_size = rs_round_up(RS_LENGTH_SIZE + (int64_t)length, RS_CACHE_LINE);
    const uint64_t padded = (uint64_t)*header_size - RS_LENGTH_SIZE;
    memcpy(header, &padded, sizeof padded);
    memset(header + RS_LENGTH_SIZE + length, ' ', padded - length);
    return RECSYS_OK;
}
