#include "store/contents.h"

#include "core/memory.h"
#include "core/text.h"
#include "kernels/scan.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t size;
} dtypes[] = {
    [RS_U8] = {"U8", 1},   [RS_I32] = {"I32", 4}, [RS_I64] = {"I64", 8},
    [RS_F32] = {"F32", 4}, [RS_F64] = {"F64", 8}, [RS_FOREIGN] = {"", 1},
};

const char *rs_dtype_name(rs_dtype type)
{
    return dtypes[type].name;
}

int64_t rs_dtype_size(rs_dtype type)
{
    return dtypes[type].size;
}

int64_t rs_tensor_size(const rs_tensor *tensor)
{
    return tensor->shape[0] * tensor->shape[1] * rs_dtype_size(tensor->type);
}

static void put(rs_contents *contents, const char *name, rs_tensor tensor)
{
    rs_format(tensor.name, sizeof tensor.name, "%s", name);
    contents->tensors[contents->n_tensors++] = tensor;
}

void rs_put_integer(rs_contents *contents, const char *name, int64_t value)
{
    put(contents, name, (rs_tensor){.type = RS_I64, .shape = {1, 1}, .number.integer = value});
}

void rs_put_real(rs_contents *contents, const char *name, double value)
{
    put(contents, name, (rs_tensor){.type = RS_F64, .shape = {1, 1}, .number.real = value});
}

void rs_put_array(rs_contents *contents, const char *name, rs_dtype type, int64_t length, const void *data)
{
    if (data)
        put(contents, name, (rs_tensor){.type = type, .rank = 1, .shape = {length, 1}, .data = data});
}

void rs_put_matrix(rs_contents *contents, const char *name, int64_t n_rows, int64_t n_columns, const float *data)
{
    if (data)
        put(contents, name, (rs_tensor){.type = RS_F32, .rank = 2, .shape = {n_rows, n_columns}, .data = data});
}

void rs_put_text(rs_contents *contents, const char *name, const char *text)
{
    if (text && *text)
        rs_put_array(contents, name, RS_U8, (int64_t)strlen(text), text);
}

const rs_tensor *rs_find_tensor(const rs_contents *contents, const char *name)
{
    for (int32_t k = 0; k < contents->n_tensors; k++)
        if (strcmp(contents->tensors[k].name, name) == 0)
            return &contents->tensors[k];
    return NULL;
}

/* Finds a tensor of the type, rank and shape of `wanted`. */
static recsys_status get(const rs_contents *contents, const char *name, rs_tensor wanted, const rs_tensor **out)
{
    const rs_tensor *tensor = rs_find_tensor(contents, name);
    if (!tensor)
        return rs_fail(RECSYS_ERROR_FORMAT, "the tensor %s is missing", name);
    if (tensor->type != wanted.type || tensor->rank != wanted.rank)
        return rs_fail(RECSYS_ERROR_FORMAT, "the tensor %s should be %s with %d dimensions", name,
                       rs_dtype_name(wanted.type), wanted.rank);
    for (int32_t axis = 0; axis < wanted.rank; axis++)
        if (wanted.shape[axis] != RS_ANY_LENGTH && tensor->shape[axis] != wanted.shape[axis])
            return rs_fail(RECSYS_ERROR_FORMAT, "the tensor %s has a dimension of %" PRId64 " in place of %" PRId64,
                           name, tensor->shape[axis], wanted.shape[axis]);
    if (tensor->findings & RS_HAS_NON_FINITE)
        return rs_fail(RECSYS_ERROR_FORMAT, "a value in %s is not finite", name);
    *out = tensor;
    return RECSYS_OK;
}

recsys_status rs_get_integer(const rs_contents *contents, const char *name, int64_t minimum, int64_t maximum,
                             int64_t *out)
{
    const rs_tensor *tensor = NULL;
    RS_TRY(get(contents, name, (rs_tensor){.type = RS_I64}, &tensor));
    const int64_t value = *(const int64_t *)tensor->data;
    if (value < minimum || value > maximum)
        return rs_fail(RECSYS_ERROR_FORMAT, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, name, value, minimum,
                       maximum);
    *out = value;
    return RECSYS_OK;
}

recsys_status rs_get_count(const rs_contents *contents, const char *name, int32_t maximum, int32_t *out)
{
    int64_t value = 0;
    RS_TRY(rs_get_integer(contents, name, 0, maximum, &value));
    *out = (int32_t)value;
    return RECSYS_OK;
}

recsys_status rs_get_flag(const rs_contents *contents, const char *name, bool *out)
{
    int64_t value = 0;
    RS_TRY(rs_get_integer(contents, name, 0, 1, &value));
    *out = value;
    return RECSYS_OK;
}

recsys_status rs_get_real(const rs_contents *contents, const char *name, double *out)
{
    const rs_tensor *tensor = NULL;
    RS_TRY(get(contents, name, (rs_tensor){.type = RS_F64}, &tensor));
    *out = *(const double *)tensor->data;
    return RECSYS_OK;
}

recsys_status rs_get_real_within(const rs_contents *contents, const char *name, double minimum, double maximum,
                                 double *out)
{
    RS_TRY(rs_get_real(contents, name, out));
    if (*out >= minimum && *out <= maximum)
        return RECSYS_OK;
    return rs_fail(RECSYS_ERROR_FORMAT, "%s is %g, outside %g to %g", name, *out, minimum, maximum);
}

recsys_status rs_get_float(const rs_contents *contents, const char *name, float minimum, float *out)
{
    double value = 0;
    RS_TRY(rs_get_real_within(contents, name, minimum, FLT_MAX, &value));
    *out = (float)value;
    return RECSYS_OK;
}

recsys_status rs_get_array(const rs_contents *contents, const char *name, rs_dtype type, int64_t length, void *out)
{
    const rs_tensor *tensor = NULL;
    RS_TRY(get(contents, name, (rs_tensor){.type = type, .rank = 1, .shape = {length}}, &tensor));
    memcpy(out, &tensor->data, sizeof tensor->data);
    return RECSYS_OK;
}

recsys_status rs_get_matrix(const rs_contents *contents, const char *name, int64_t n_rows, int64_t n_columns,
                            float **out)
{
    const rs_tensor *tensor = NULL;
    RS_TRY(get(contents, name, (rs_tensor){.type = RS_F32, .rank = 2, .shape = {n_rows, n_columns}}, &tensor));
    *out = (float *)tensor->data;
    return RECSYS_OK;
}

recsys_status rs_get_text(const rs_contents *contents, const char *name, char **out)
{
    const rs_tensor *tensor = NULL;
    if (!rs_find_tensor(contents, name))
        return RS_CALLOC(*out, 1);
    RS_TRY(get(contents, name, (rs_tensor){.type = RS_U8, .rank = 1, .shape = {RS_ANY_LENGTH}}, &tensor));
    const int64_t length = tensor->shape[0];
    if (memchr(tensor->data, '\0', (size_t)length))
        return rs_fail(RECSYS_ERROR_FORMAT, "the text %s holds a NUL byte", name);
    RS_TRY(RS_CALLOC(*out, length + 1));
    memcpy(*out, tensor->data, (size_t)length);
    return RECSYS_OK;
}
