#include "arrow/ids.h"

#include "core/numbers.h"
#include "formats/record.h"
#include "predict/lookup.h"
#include "urm/urm.h"

#include <math.h>

enum { BATCH = 128, MAX_KEYS_PER_ROW = 8 };

recsys_status rs_column_check_ids(const rs_column *column)
{
    const rs_arrow_kind kind = column->type.kind;
    const bool holds_ids = kind == RS_ARROW_NULL || (kind >= RS_ARROW_STRING && kind <= RS_ARROW_DECIMAL);
    return holds_ids ? RECSYS_OK : rs_column_refuse(column, "ids");
}

/* A float past its last exact integer may have been any of several ids. */
static inline bool spells_id(const rs_column *column, int64_t at)
{
    const rs_arrow_type type = column->type;
    if (at < 0 || type.kind < RS_ARROW_FLOAT)
        return at >= 0;
    const double number = rs_cell_number(column, at);
    const double limit = type.kind == RS_ARROW_DECIMAL || type.width == 8 ? 0x1p53 : type.width == 4 ? 0x1p24 : 0x1p11;
    return number == floor(number) && fabs(number) < limit;
}

static recsys_status check_spelling(const rs_column *column, int64_t at)
{
    if (spells_id(column, at))
        return RECSYS_OK;
    if (at < 0 || isnan(rs_cell_number(column, at)))
        return rs_fail(RECSYS_ERROR_DATA, "the id is null");
    return rs_fail(RECSYS_ERROR_DATA, "the id %.17g is not a whole number that its type holds exactly",
                   rs_cell_number(column, at));
}

recsys_status rs_cell_id(const rs_column *column, int64_t at, bool keeps_na, char buffer[RS_CELL_SIZE], rs_span *id)
{
    RS_TRY(check_spelling(column, at));
    *id = rs_cell_text(column, at, buffer);
    const char *fault =
        !keeps_na && rs_is_na(*id, NULL) ? "stands for a null, unless keep_na_ids=true" : rs_id_fault(*id);
    return fault ? rs_fail(RECSYS_ERROR_DATA, "the id " RS_SPAN " %s", RS_SHOW(*id), fault) : RECSYS_OK;
}

recsys_status rs_numbering_start(rs_numbering *numbering, int64_t n_rows)
{
    const rs_column *column = numbering->column;
    rs_free(numbering->of_key);
    numbering->of_key = NULL;
    if (column->values == column->array || column->values->length / MAX_KEYS_PER_ROW > n_rows)
        return RECSYS_OK;
    RS_TRY(RS_ALLOC(numbering->of_key, column->values->length));
    memset(numbering->of_key, -1, (size_t)column->values->length * sizeof *numbering->of_key);
    return RECSYS_OK;
}

/* Looks up to BATCH rows up together, so that their waits for memory overlap. What is no id is not found. */
static void find_batch(const rs_column *column, const rs_rows *rows, int64_t first, int32_t n, const rs_ids *ids,
                       int32_t *indices)
{
    char buffers[BATCH][RS_CELL_SIZE];
    rs_span texts[BATCH];
    const struct ArrowArray *array = column->array, *table = column->table;
    if (rs_is_text(column) && column->values == array && !rows->listed && !rs_arrow_has_nulls(array) &&
        !(table && rs_arrow_has_nulls(table))) {
        const int64_t start = rs_cell_at(column, first);
        for (int32_t k = 0; k < n; k++)
            texts[k] = rs_cell_text(column, start + k, buffers[k]);
    } else {
        for (int32_t k = 0; k < n; k++) {
            const int64_t at = rs_cell_at(column, rs_row_number(rows, first + k));
            texts[k] = spells_id(column, at) ? rs_cell_text(column, at, buffers[k]) : rs_span_of("");
        }
    }
    rs_ids_find_spans(ids, n, texts, indices + first);
}

void rs_numbering_find(const rs_numbering *numbering, const rs_rows *rows, int64_t first, int64_t end, int32_t *indices)
{
    const rs_column *column = numbering->column;
    for (int64_t k = first; k < end && !numbering->of_key; k += BATCH)
        find_batch(column, rows, k, (int32_t)rs_min(BATCH, end - k), numbering->ids, indices);
    for (int64_t k = first; k < end && numbering->of_key; k++) {
        const int64_t at = rs_cell_at(column, rs_row_number(rows, k));
        indices[k] = at < 0 ? -1 : numbering->of_key[at - column->values->offset];
    }
}

/* `index` is what a look-up has just given. */
static recsys_status add_row(const rs_numbering *numbering, int64_t row, int64_t n_before, int32_t *index)
{
    const rs_column *column = numbering->column;
    const int64_t at = rs_cell_at(column, row);
    if (*index < 0) {
        char buffer[RS_CELL_SIZE];
        rs_span id;
        const recsys_status status = rs_cell_id(column, at, numbering->keeps_na, buffer, &id);
        if (status != RECSYS_OK)
            return rs_column_blame(column, n_before + row, status);
        RS_TRY(rs_ids_add(numbering->ids, id, index));
    }
    if (numbering->of_key)
        numbering->of_key[at - column->values->offset] = *index;
    return RECSYS_OK;
}

/* The missing are looked up again, since most repeat an id that was added meanwhile. */
recsys_status rs_numbering_add(const rs_numbering *numbering, const rs_rows *rows, int32_t *indices)
{
    for (int64_t next = 0; next < rows->count;) {
        int64_t places[BATCH], listed[BATCH];
        int32_t found[BATCH], n = 0;
        for (; next < rows->count && n < BATCH; next++)
            if (indices[next] < 0) {
                places[n] = next;
                listed[n++] = rs_row_number(rows, next);
            }
        find_batch(numbering->column, &(rs_rows){n, listed}, 0, n, numbering->ids, found);
        for (int32_t k = 0; k < n; k++) {
            RS_TRY(add_row(numbering, listed[k], rows->n_before, &found[k]));
            indices[places[k]] = found[k];
        }
    }
    return RECSYS_OK;
}

static recsys_status look_up(rs_axis axis, const char *what, const struct ArrowSchema *type,
                             const struct ArrowArray *ids, int32_t *indices)
{
    RS_REQUIRE(type);
    RS_REQUIRE(ids);
    if (!type->release || !ids->release)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the array or its type has been released");
    if (ids->length > 0 && !indices)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", what);
    if (!axis.ids)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "the %s have no ids", what);
    rs_column column = rs_column_of(type);
    column.name = column.name[0] ? column.name : what;
    RS_TRY(rs_column_check_ids(&column));
    RS_TRY(rs_column_attach(&column, NULL, ids));
    const rs_rows rows = {ids->length};
    for (int64_t row = 0; row < rows.count; row++) {
        if (row % BATCH == 0)
            find_batch(&column, &rows, row, (int32_t)rs_min(BATCH, rows.count - row), axis.ids, indices);
        if (indices[row] < 0 && check_spelling(&column, rs_cell_at(&column, row)) != RECSYS_OK)
            return rs_column_blame(&column, row, RECSYS_ERROR_DATA);
    }
    return RECSYS_OK;
}

recsys_status recsys_urm_user_indices_arrow(const recsys_urm *urm, const struct ArrowSchema *type,
                                            const struct ArrowArray *ids, int32_t *users)
{
    RS_REQUIRE(urm);
    return look_up(rs_urm_users(urm), "users", type, ids, users);
}

recsys_status recsys_urm_item_indices_arrow(const recsys_urm *urm, const struct ArrowSchema *type,
                                            const struct ArrowArray *ids, int32_t *items)
{
    RS_REQUIRE(urm);
    return look_up(rs_urm_items(urm), "items", type, ids, items);
}

recsys_status recsys_predictor_user_indices_arrow(const recsys_predictor *predictor, const struct ArrowSchema *type,
                                                  const struct ArrowArray *ids, int32_t *users)
{
    RS_REQUIRE(predictor);
    return look_up(rs_predictor_users(predictor), "users", type, ids, users);
}

recsys_status recsys_predictor_item_indices_arrow(const recsys_predictor *predictor, const struct ArrowSchema *type,
                                                  const struct ArrowArray *ids, int32_t *items)
{
    RS_REQUIRE(predictor);
    return look_up(rs_predictor_items(predictor), "items", type, ids, items);
}
