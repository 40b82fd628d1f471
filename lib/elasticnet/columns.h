/* Lays the ratings out as the panel's kernels read them. */
#ifndef RS_ELASTICNET_COLUMNS_H
#define RS_ELASTICNET_COLUMNS_H

#include "kernels/panel.h"
#include "sparse/csr.h"

/* The form of the values decides a panel's width, and whether it can use fixed point. */
rs_value_form rs_value_form_of(const rs_csr *ratings);

static inline int32_t rs_count_of(rs_value_form form, float value)
{
    return form.kind == RS_COUNTS ? (int32_t)(value / form.unit) : 1;
}

/* The strides that an item's column takes. */
int64_t rs_column_strides(const rs_csr *by_item, int32_t item, rs_value_form form);

/* Makes room for `n_strides` in `columns`, whose form is set. The caller frees them whether or not this works. */
recsys_status rs_columns_alloc(const rs_csr *by_item, int64_t n_strides, rs_panel_columns *columns);
void rs_columns_free(rs_panel_columns *columns);

/* Writes an item's key, and its column from the stride `first` on. */
void rs_columns_put(const rs_panel_columns *columns, const rs_csr *by_item, int32_t item, int64_t first);

#endif
