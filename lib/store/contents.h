/* What a file holds: its kind, the options text, and named tensors. docs/file-format.md describes the bytes. */
#ifndef RS_STORE_CONTENTS_H
#define RS_STORE_CONTENTS_H

#include "core/status.h"

#include <stdbool.h>
#include <stddef.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Files are little-endian, and their arrays are used in place"
#endif

enum { RS_MAX_TENSORS = 512, RS_TENSOR_NAME_SIZE = 64, RS_ANY_LENGTH = -1 };

/* A loaded tensor of any other type, or of a higher rank, is RS_FOREIGN: so many bytes, which no codec asks for. */
typedef enum { RS_U8, RS_I32, RS_I64, RS_F32, RS_F64, RS_FOREIGN } rs_dtype;

typedef struct {
    char name[RS_TENSOR_NAME_SIZE];
    rs_dtype type;
    int32_t rank;     /* 0, 1 or 2 */
    int64_t shape[2]; /* 1 beyond the rank */
    int64_t start;    /* in bytes, from the end of the header */
    const void *data; /* borrowed; NULL for a number being saved, which is kept below */
    union {
        int64_t integer;
        double real;
    } number;
    _Atomic int32_t findings; /* of loaded floats: the RS_HAS_ flags of kernels/scan.h */
} rs_tensor;

typedef struct {
    int32_t kind;        /* a recsys_file_kind_code */
    const char *options; /* may be NULL */
    bool is_format_2;    /* a codec sets this if a reader of format 1 would misread what it has put */
    int32_t n_tensors;
    rs_tensor tensors[RS_MAX_TENSORS];
} rs_contents;

/* As safetensors spells it. */
const char *rs_dtype_name(rs_dtype type);
int64_t rs_dtype_size(rs_dtype type);
int64_t rs_tensor_size(const rs_tensor *tensor);

/* Saving. The data is borrowed until it is written, and NULL data or empty text adds nothing. */
void rs_put_integer(rs_contents *contents, const char *name, int64_t value);
void rs_put_real(rs_contents *contents, const char *name, double value);
void rs_put_array(rs_contents *contents, const char *name, rs_dtype type, int64_t length, const void *data);
void rs_put_matrix(rs_contents *contents, const char *name, int64_t n_rows, int64_t n_columns, const float *data);
void rs_put_text(rs_contents *contents, const char *name, const char *text);

/* NULL if there is none. */
const rs_tensor *rs_find_tensor(const rs_contents *contents, const char *name);

/* Loading. A tensor that is missing, or of another type or shape, is a format error. So is an F32 tensor with a
 * value that is not finite. */
recsys_status rs_get_integer(const rs_contents *contents, const char *name, int64_t minimum, int64_t maximum,
                             int64_t *out);
recsys_status rs_get_count(const rs_contents *contents, const char *name, int32_t maximum, int32_t *out);
recsys_status rs_get_flag(const rs_contents *contents, const char *name, bool *out);
recsys_status rs_get_real(const rs_contents *contents, const char *name, double *out); /* may be NaN */
recsys_status rs_get_real_within(const rs_contents *contents, const char *name, double minimum, double maximum,
                                 double *out);
recsys_status rs_get_float(const rs_contents *contents, const char *name, float minimum, float *out);

/* `out` is the address of a pointer, which is set to the data in place. `length` may be RS_ANY_LENGTH. */
recsys_status rs_get_array(const rs_contents *contents, const char *name, rs_dtype type, int64_t length, void *out);
recsys_status rs_get_matrix(const rs_contents *contents, const char *name, int64_t n_rows, int64_t n_columns,
                            float **out);

/* A copy, to be freed with rs_free, and empty if there is no such tensor. */
recsys_status rs_get_text(const rs_contents *contents, const char *name, char **out);

#endif
