#include "elasticnet/columns.h"

#include "core/memory.h"
#include "core/numbers.h"

/* Whether the average pair of items shares a user. With less, the targets have too little in common to gain from a wide
 * panel, and too few ratings to bear coarse weights. */
static bool is_dense(const rs_csr *ratings)
{
    double n_pairs = 0;
    for (int32_t user = 0; user < ratings->n_rows; user++)
        n_pairs += (double)rs_csr_row_length(ratings, user) * rs_csr_row_length(ratings, user);
    return n_pairs >= (double)ratings->n_columns * ratings->n_columns;
}

rs_value_form rs_value_form_of(const rs_csr *ratings)
{
    const rs_value_form reals = {RS_REALS, 1, 1};
    if (!ratings->values)
        return (rs_value_form){RS_ONES, 1, 1};
    if (!is_dense(ratings))
        return reals;

    uint32_t halves = 0; /* a bit for each number of them that occurs */
    for (int64_t k = 0; k < rs_csr_n_entries(ratings); k++) {
        const float twice = 2 * ratings->values[k];
        if (!(twice >= 0 && twice <= 2 * RS_MOST_COUNT) || twice != (float)(int32_t)twice)
            return reals;
        halves |= 1U << (int32_t)twice;
    }
    const int32_t step = halves & 0xAAAAAAAAU ? 1 : 2;
    const int32_t most = (31 - __builtin_clz(halves | 1U << step)) / step;
    return most <= RS_MOST_COUNT ? (rs_value_form){RS_COUNTS, (float)step / 2, most} : reals;
}

/* The strides that each count takes. Other values all come under 1. */
static void count_strides(const rs_csr *by_item, int32_t item, rs_value_form form, int64_t strides[RS_MOST_COUNT + 1])
{
    int64_t entries[RS_MOST_COUNT + 1] = {0};
    if (form.kind == RS_COUNTS)
        for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++)
            entries[rs_count_of(form, by_item->values[k])]++;
    else
        entries[1] = rs_csr_row_length(by_item, item);
    for (int32_t count = 0; count <= form.most; count++)
        strides[count] = rs_blocks(entries[count], RS_PANEL_STRIDE);
}

int64_t rs_column_strides(const rs_csr *by_item, int32_t item, rs_value_form form)
{
    int64_t strides[RS_MOST_COUNT + 1];
    count_strides(by_item, item, form, strides);
    int64_t total = 0;
    for (int32_t count = 0; count <= form.most; count++)
        total += strides[count];
    return total;
}

recsys_status rs_columns_alloc(const rs_csr *by_item, int64_t n_strides, rs_panel_columns *columns)
{
    columns->n_users = by_item->n_columns;
    columns->is_narrow = columns->n_users <= UINT16_MAX;
    columns->users = rs_alloc(n_strides * RS_PANEL_STRIDE, columns->is_narrow ? sizeof(uint16_t) : sizeof(int32_t));
    if (!columns->users)
        return RECSYS_ERROR_MEMORY;
    if (columns->form.kind == RS_COUNTS)
        RS_TRY(RS_ALLOC(columns->counts, n_strides));
    if (columns->form.kind == RS_REALS)
        RS_TRY(RS_ALLOC(columns->values, n_strides * RS_PANEL_STRIDE));
    return RS_ALLOC(columns->keys, by_item->n_rows);
}

void rs_columns_free(rs_panel_columns *columns)
{
    rs_free(columns->users);
    rs_free(columns->values);
    rs_free(columns->counts);
    rs_free(columns->keys);
}

static void put_entry(const rs_panel_columns *columns, int64_t entry, int32_t user, float value)
{
    if (columns->is_narrow)
        ((uint16_t *)columns->users)[entry] = (uint16_t)user;
    else
        ((int32_t *)columns->users)[entry] = user;
    if (columns->values)
        columns->values[entry] = value;
}

void rs_columns_put(const rs_panel_columns *columns, const rs_csr *by_item, int32_t item, int64_t first)
{
    const rs_value_form form = columns->form;
    int64_t strides[RS_MOST_COUNT + 1];
    int64_t next[RS_MOST_COUNT + 1] = {0}; /* entry, for each count */
    count_strides(by_item, item, form, strides);
    for (int32_t count = 0; count <= form.most; first += strides[count++]) {
        next[count] = first * RS_PANEL_STRIDE;
        for (int64_t k = 0; columns->counts && k < strides[count]; k++)
            columns->counts[first + k] = count;
    }

    uint32_t key = 0;
    for (int64_t k = by_item->offsets[item]; k < by_item->offsets[item + 1]; k++) {
        const int32_t count = rs_count_of(form, rs_csr_value(by_item, k));
        put_entry(columns, next[count]++, by_item->columns[k], rs_csr_value(by_item, k));
        key += rs_user_key(by_item->columns[k]) * (uint32_t)count;
    }
    columns->keys[item] = key;
    for (int32_t count = 0; count <= form.most; count++)
        while (next[count] % RS_PANEL_STRIDE != 0)
            put_entry(columns, next[count]++, columns->n_users, 0);
}
