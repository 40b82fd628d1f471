#include "urm/file_parts.h"

#include "core/parallel.h"
#include "core/text.h"
#include "kernels/scan.h"

enum {
    ROWS_PER_TASK = 256,
    ENTRIES_PER_THREAD = 1 << 19 /* starting a thread takes as long as checking a good part of so many */
};

void rs_put_ids(rs_contents *contents, const char *name, const rs_ids *ids)
{
    const rs_span stored = rs_ids_bytes(ids);
    if (ids)
        rs_put_array(contents, name, RS_U8, (int64_t)stored.length, stored.bytes);
}

recsys_status rs_get_ids(const rs_contents *contents, const char *name, int32_t count, rs_ids **out)
{
    const rs_tensor *tensor = rs_find_tensor(contents, name);
    if (!tensor)
        return RECSYS_OK;
    const char *bytes = NULL;
    RS_TRY(rs_get_array(contents, name, RS_U8, RS_ANY_LENGTH, &bytes));
    return rs_ids_from_bytes(bytes, (size_t)tensor->shape[0], count, out);
}

static bool start_at_zero_and_never_fall(const int64_t *offsets, int32_t n_rows)
{
    bool falls = false;
    for (int32_t row = 0; row < n_rows; row++)
        falls |= offsets[row + 1] < offsets[row];
    return offsets[0] == 0 && !falls;
}

typedef struct {
    const rs_scan_kernels *scan;
    const rs_csr *matrix;
    bool is_weights;
} csr_check;

/* Each row's columns ascend if the only falls in the whole stretch are where a row starts. */
static bool rows_ascend_in_range(const csr_check *check, int32_t first, int32_t end)
{
    const int64_t *offsets = check->matrix->offsets;
    const int32_t *columns = check->matrix->columns;
    const int64_t start = offsets[first];
    int64_t falls = check->scan->count_falls(columns + start, offsets[end] - start, check->matrix->n_columns);
    for (int32_t row = first; row < end; row++)
        if (offsets[row] > start && offsets[row] < offsets[row + 1])
            falls -= columns[offsets[row]] <= columns[offsets[row] - 1];
    return falls == 0;
}

static recsys_status check_rows(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const csr_check *check = context;
    const rs_csr *matrix = check->matrix;
    const int32_t first = (int32_t)(task * ROWS_PER_TASK);
    const int32_t end = (int32_t)rs_min((task + 1) * ROWS_PER_TASK, matrix->n_rows);
    if (!rows_ascend_in_range(check, first, end))
        return rs_fail(RECSYS_ERROR_FORMAT, "an item in rows %d to %d is out of range or out of order", first, end - 1);
    for (int32_t row = first; check->is_weights && row < end; row++)
        if (rs_csr_find(matrix, row, row) >= 0)
            return rs_fail(RECSYS_ERROR_FORMAT, "row %d has a weight on the diagonal", row);
    return RECSYS_OK;
}

void rs_put_csr(rs_contents *contents, const rs_csr *matrix)
{
    rs_put_array(contents, "offsets", RS_I64, (int64_t)matrix->n_rows + 1, matrix->offsets);
    rs_put_array(contents, "items", RS_I32, rs_csr_n_entries(matrix), matrix->columns);
    rs_put_array(contents, "values", RS_F32, rs_csr_n_entries(matrix), matrix->values);
}

recsys_status rs_get_csr(const rs_loaded *file, rs_csr_role role, rs_csr *matrix)
{
    const rs_contents *contents = file->contents;
    RS_TRY(rs_get_array(contents, "offsets", RS_I64, (int64_t)matrix->n_rows + 1, &matrix->offsets));
    if (!start_at_zero_and_never_fall(matrix->offsets, matrix->n_rows))
        return rs_fail(RECSYS_ERROR_FORMAT, "the offsets do not rise from 0");
    const int64_t n_entries = rs_csr_n_entries(matrix);
    RS_TRY(rs_get_array(contents, "items", RS_I32, n_entries, &matrix->columns));
    if (role == RS_WEIGHTS || rs_find_tensor(contents, "values"))
        RS_TRY(rs_get_array(contents, "values", RS_F32, n_entries, &matrix->values));
    if (role == RS_WEIGHTS && (rs_find_tensor(contents, "values")->findings & RS_HAS_ZERO))
        return rs_fail(RECSYS_ERROR_FORMAT, "a weight is 0");

    csr_check check = {rs_scan_kernels_for(file->run.simd), matrix, role == RS_WEIGHTS};
    return rs_parallel_for(rs_workers(file->run.threads, n_entries / ENTRIES_PER_THREAD),
                           rs_blocks(matrix->n_rows, ROWS_PER_TASK), check_rows, &check);
}

void rs_put_features(rs_contents *contents, const rs_features *features)
{
    if (!features)
        return;
    const rs_csr *matrix = &features->matrix;
    rs_put_integer(contents, "n_features", matrix->n_columns);
    rs_put_ids(contents, "feature_names", matrix->n_columns > 0 ? features->names : NULL);
    rs_put_array(contents, "feature_offsets", RS_I64, (int64_t)matrix->n_rows + 1, matrix->offsets);
    rs_put_array(contents, "features", RS_I32, rs_csr_n_entries(matrix), matrix->columns);
}

recsys_status rs_get_features(const rs_loaded *file, int32_t n_items, rs_features **out)
{
    const rs_contents *contents = file->contents;
    if (!rs_find_tensor(contents, "n_features"))
        return RECSYS_OK;
    rs_csr matrix = {n_items};
    RS_TRY(rs_get_count(contents, "n_features", INT32_MAX, &matrix.n_columns));
    RS_TRY(rs_get_array(contents, "feature_offsets", RS_I64, (int64_t)n_items + 1, &matrix.offsets));
    if (!start_at_zero_and_never_fall(matrix.offsets, n_items))
        return rs_fail(RECSYS_ERROR_FORMAT, "the offsets of the features do not rise from 0");
    RS_TRY(rs_get_array(contents, "features", RS_I32, rs_csr_n_entries(&matrix), &matrix.columns));
    if (!rows_ascend_in_range(&(csr_check){rs_scan_kernels_for(file->run.simd), &matrix}, 0, n_items))
        return rs_fail(RECSYS_ERROR_FORMAT, "a feature is out of range or out of order");
    RS_TRY(rs_features_copy(&(rs_features){matrix}, n_items, NULL, out));
    if (matrix.n_columns == 0)
        return rs_ids_new(&(*out)->names);
    RS_TRY(rs_get_ids(contents, "feature_names", matrix.n_columns, &(*out)->names));
    return (*out)->names ? RECSYS_OK : rs_fail(RECSYS_ERROR_FORMAT, "the features have no names");
}
