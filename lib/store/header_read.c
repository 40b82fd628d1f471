#include "store/header.h"

#include "core/text.h"
#include "store/checksum.h"

#include <recsys/store.h>

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define NOT_OURS "not a file saved by librecsys, or a damaged one"

enum { MAX_NESTING = 8 };

const char *rs_kind_name(int32_t kind)
{
    static const char *const names[] = {[RECSYS_FILE_URM] = "urm",
                                        [RECSYS_FILE_SLIM] = "slim",
                                        [RECSYS_FILE_MF] = "mf",
                                        [RECSYS_FILE_POPULAR] = "popular",
                                        [RECSYS_FILE_BLEND] = "blend"};
    return kind >= RECSYS_FILE_URM && kind <= RECSYS_FILE_BLEND ? names[kind] : NULL;
}

/* "" unless `object` has a string under `key`. */
static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Negative unless `array` has a whole number from 0 up at `index`. */
static int64_t count_at(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static recsys_status read_version(const char *text, rs_contents *contents)
{
    char *end = NULL;
    const long version = strtol(text, &end, 10);
    if (*end || version < 1)
        return rs_fail(RECSYS_ERROR_FORMAT, NOT_OURS ": its format version is \"%.20s\"", text);
    if (version > RS_FORMAT_VERSION)
        return rs_fail(RECSYS_ERROR_FORMAT, "format version %ld needs a newer librecsys: %s reads up to version %d",
                       version, recsys_version(), RS_FORMAT_VERSION);
    contents->is_format_2 = version == 2;
    return RECSYS_OK;
}

static recsys_status read_metadata(const json_t *metadata, rs_header *header)
{
    if (strcmp(text_at(metadata, "format"), RS_FORMAT_NAME) != 0)
        return rs_fail(RECSYS_ERROR_FORMAT, NOT_OURS ": its metadata does not name the format");
    RS_TRY(read_version(text_at(metadata, "version"), &header->contents));

    const char *kind_text = text_at(metadata, "kind");
    int32_t kind = RECSYS_FILE_URM;
    while (rs_kind_name(kind) && strcmp(rs_kind_name(kind), kind_text) != 0)
        kind++;
    if (!rs_kind_name(kind))
        return rs_fail(RECSYS_ERROR_FORMAT, "the kind \"%.20s\" is unknown to librecsys %s", kind_text,
                       recsys_version());
    header->contents.kind = kind;
    rs_format(header->options, sizeof header->options, "%s", text_at(metadata, "options"));
    header->contents.options = header->options;
    return RECSYS_OK;
}

static rs_dtype type_of(const json_t *entry)
{
    rs_dtype type = json_array_size(json_object_get(entry, "shape")) > 2 ? RS_FOREIGN : RS_U8;
    while (type < RS_FOREIGN && strcmp(rs_dtype_name(type), text_at(entry, "dtype")) != 0)
        type++;
    return type;
}

static bool read_shape(const json_t *shape, rs_tensor *tensor)
{
    if (!json_is_array(shape))
        return false;
    tensor->rank = (int32_t)json_array_size(shape);
    int64_t size = rs_dtype_size(tensor->type);
    for (int32_t axis = 0; axis < 2; axis++) {
        tensor->shape[axis] = axis < tensor->rank ? count_at(shape, (size_t)axis) : 1;
        if (tensor->shape[axis] < 0 || __builtin_mul_overflow(size, tensor->shape[axis], &size))
            return false;
    }
    return true;
}

static bool read_shape_and_place(const json_t *entry, rs_tensor *tensor)
{
    const json_t *offsets = json_object_get(entry, "data_offsets");
    const int64_t end = count_at(offsets, 1);
    tensor->start = count_at(offsets, 0);
    if (json_array_size(offsets) != 2 || tensor->start < 0 || end < tensor->start)
        return false;
    if (tensor->type != RS_FOREIGN)
        return read_shape(json_object_get(entry, "shape"), tensor) && end - tensor->start == rs_tensor_size(tensor);
    tensor->shape[0] = end - tensor->start;
    tensor->shape[1] = 1;
    return true;
}

static recsys_status read_tensor(const char *name, const json_t *entry, rs_contents *contents)
{
    if (contents->n_tensors == RS_MAX_TENSORS)
        return rs_fail(RECSYS_ERROR_LIMIT, "there are more than %d tensors", RS_MAX_TENSORS);
    rs_tensor *tensor = &contents->tensors[contents->n_tensors++];
    if (rs_format(tensor->name, sizeof tensor->name, "%s", name) >= RS_TENSOR_NAME_SIZE)
        return rs_fail(RECSYS_ERROR_LIMIT, "a tensor's name is longer than %d bytes", RS_TENSOR_NAME_SIZE - 1);
    tensor->type = type_of(entry);
    if (!read_shape_and_place(entry, tensor))
        return rs_fail(RECSYS_ERROR_FORMAT, "damaged: the tensor %s has a bad shape or place", name);
    return RECSYS_OK;
}

static recsys_status read_entries(json_t *root, rs_header *header)
{
    RS_TRY(read_metadata(json_object_get(root, "__metadata__"), header));
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach (root, name, entry)
        if (strcmp(name, "__metadata__") != 0)
            RS_TRY(read_tensor(name, entry, &header->contents));
    return RECSYS_OK;
}

/* Jansson recurses once for each level, up to 2,048, which is too deep for the stack of a small thread. */
static recsys_status check_nesting(const char *text, size_t length)
{
    bool in_string = false;
    int32_t depth = 0;
    for (size_t k = 0; k < length && depth <= MAX_NESTING; k++) {
        if (text[k] == '"')
            in_string = !in_string;
        else if (in_string)
            k += text[k] == '\\';
        else
            depth += (text[k] == '{' || text[k] == '[') - (text[k] == '}' || text[k] == ']');
    }
    return depth > MAX_NESTING ? rs_fail(RECSYS_ERROR_LIMIT, "the header nests deeper than %d levels", MAX_NESTING)
                               : RECSYS_OK;
}

static recsys_status read_json(const char *text, size_t length, rs_header *header)
{
    RS_TRY(check_nesting(text, length));
    json_error_t error;
    errno = 0;
    json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    /* Jansson reports most failed allocations as bad syntax. */
    if (!root && errno == ENOMEM)
        return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory for the header");
    if (!root)
        return rs_fail(RECSYS_ERROR_FORMAT, NOT_OURS ": its header is not JSON (%s)", error.text);
    const recsys_status status = read_entries(root, header);
    json_decref(root);
    return status;
}

static int by_place(const void *first, const void *second)
{
    const rs_tensor *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (rs_tensor_size(a) > 0) - (rs_tensor_size(b) > 0);
}

static recsys_status check_layout(rs_header *header, int64_t file_size)
{
    rs_contents *contents = &header->contents;
    qsort(contents->tensors, (size_t)contents->n_tensors, sizeof *contents->tensors, by_place);
    int64_t end = header->size;
    for (const rs_tensor *tensor = contents->tensors; tensor < contents->tensors + contents->n_tensors; tensor++) {
        if (tensor->start != end - header->size || end % rs_dtype_size(tensor->type) != 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "damaged: the tensor %s is out of place", tensor->name);
        if (rs_tensor_size(tensor) > file_size - end)
            return rs_fail(RECSYS_ERROR_FORMAT, "cut short: it ends in the tensor %s, after %" PRId64 " bytes",
                           tensor->name, file_size);
        end += rs_tensor_size(tensor);
    }
    if (end < file_size)
        return rs_fail(RECSYS_ERROR_FORMAT, "damaged: %" PRId64 " bytes follow the last tensor", file_size - end);

    const rs_tensor *checksum = rs_find_tensor(contents, RS_CHECKSUM_TENSOR);
    if (!checksum || rs_tensor_size(checksum) != RS_CHECKSUM_SIZE ||
        header->size + checksum->start != file_size - RS_CHECKSUM_SIZE)
        return rs_fail(RECSYS_ERROR_FORMAT, "damaged: it does not end in a checksum");
    return RECSYS_OK;
}

recsys_status rs_header_read(const char *start, int64_t file_size, rs_header *header)
{
    if (file_size <= RS_LENGTH_SIZE)
        return rs_fail(RECSYS_ERROR_FORMAT, "cut short: it has only %" PRId64 " bytes", file_size);
    if (start[RS_LENGTH_SIZE] != '{')
        return rs_fail(RECSYS_ERROR_FORMAT, NOT_OURS);
    uint64_t length = 0;
    memcpy(&length, start, sizeof length);
    if (length > RS_MAX_HEADER_SIZE - RS_LENGTH_SIZE)
        return rs_fail(RECSYS_ERROR_FORMAT, NOT_OURS ": its header would be longer than %d bytes", RS_MAX_HEADER_SIZE);
    header->size = RS_LENGTH_SIZE + (int64_t)length;
    if (header->size > file_size)
        return rs_fail(RECSYS_ERROR_FORMAT, "cut short: it ends in its header, after %" PRId64 " bytes", file_size);

    RS_TRY(read_json(start + RS_LENGTH_SIZE, length, header));
    return check_layout(header, file_size);
}
