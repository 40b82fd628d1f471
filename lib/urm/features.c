#include "urm/features.h"

#include "core/memory.h"

#include <string.h>

void rs_features_free(rs_features *features)
{
    rs_csr_free(&features->matrix);
    rs_ids_release(features->names);
    features->names = NULL;
}

void rs_features_delete(rs_features *features)
{
    if (features)
        rs_features_free(features);
    rs_free(features);
}

recsys_status rs_features_copy(const rs_features *features, int32_t n_items, const rs_csr *more, rs_features **out)
{
    if (!features)
        return RECSYS_OK;
    RS_TRY(RS_CALLOC(*out, 1));
    (*out)->names = rs_ids_retain(features->names);
    const rs_csr *own = &features->matrix;
    rs_csr *copy = &(*out)->matrix;
    RS_TRY(rs_csr_alloc(n_items, own->n_columns, rs_csr_n_entries(own) + (more ? rs_csr_n_entries(more) : 0), false,
                        copy));
    for (int32_t item = 0; item < n_items; item++) {
        const rs_csr *from = item < own->n_rows && rs_csr_row_length(own, item) > 0 ? own : more;
        const int32_t count = from ? rs_csr_row_length(from, item) : 0;
        if (count > 0)
            memcpy(copy->columns + copy->offsets[item], from->columns + from->offsets[item],
                   (size_t)count * sizeof *copy->columns);
        copy->offsets[item + 1] = copy->offsets[item] + count;
    }
    return RECSYS_OK;
}
