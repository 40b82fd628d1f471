/* From a blend's members to the terms of its score. */
#include "blend/blend.h"

#include "mf/mf.h"
#include "slim/slim.h"

#include <string.h>

static bool is_kind(const recsys_model *model, int32_t code)
{
    return model->kind->code == code;
}

rs_treatment rs_blend_treatment(const rs_blend *blend)
{
    for (const rs_member *member = blend->members; member < blend->members + blend->n_members; member++)
        if (!is_kind(member->model, RECSYS_FILE_POPULAR))
            return member->model->settings.treatment;
    return (rs_treatment){RS_VALUES_RAW, NAN, NAN};
}

static bool treats_alike(rs_treatment a, rs_treatment b)
{
    return a.values == b.values && (a.values != RS_VALUES_LOG || a.value_scale == b.value_scale) &&
           (a.values != RS_VALUES_CAPPED || a.value_cap == b.value_cap);
}

static bool is_same_axis(rs_axis a, rs_axis b)
{
    return a.count == b.count &&
           (a.ids == b.ids || (a.ids && b.ids && rs_spans_equal(rs_ids_bytes(a.ids), rs_ids_bytes(b.ids))));
}

/* Words that follow "member 2", or NULL. `factors` is an earlier member that has users, or NULL. */
static const char *find_fault(const rs_blend *blend, const recsys_model *model, const recsys_mf *factors)
{
    if (is_kind(model, RECSYS_FILE_BLEND))
        return "is itself a blend: give its members instead";
    if (model->shard.count > 0)
        return "is only a shard: see recsys_slim_merge";
    if (model->predicts_ratings)
        return "predicts ratings, but a blend only ranks";
    if (!is_same_axis(rs_model_items(model), rs_model_items(blend->members[0].model)))
        return "has other items than the first, or the same in another order";
    if (!model->features != !blend->members[0].model->features)
        return "differs from the first in having a catalogue: fit them together, with model=blend";
    if (factors && is_kind(model, RECSYS_FILE_MF) &&
        !is_same_axis(rs_mf_users(factors), rs_mf_users(recsys_model_as_mf(model))))
        return "has other users than an earlier one, or the same in another order";
    if (!is_kind(model, RECSYS_FILE_POPULAR) && !treats_alike(model->settings.treatment, rs_blend_treatment(blend)))
        return "treats values otherwise than an earlier one: fit them all with the same option values";
    return NULL;
}

recsys_status rs_blend_check_members(const rs_blend *blend)
{
    const recsys_mf *factors = NULL;
    for (int32_t k = 0; k < blend->n_members; k++) {
        const recsys_model *model = blend->members[k].model;
        const char *fault = find_fault(blend, model, factors);
        if (fault)
            return rs_fail(RECSYS_ERROR_ARGUMENT, "member %d of the blend %s", k, fault);
        if (is_kind(model, RECSYS_FILE_MF))
            factors = recsys_model_as_mf(model);
    }
    return RECSYS_OK;
}

/* A row of x a + y b, without its zeros, at `out`'s entry `count`. Returns the new count. With no arrays it only
 * counts. */
static int64_t add_rows(const rs_csr *a, float x, const rs_csr *b, float y, int32_t row, const rs_csr *out,
                        int64_t count)
{
    const int64_t a_end = a->offsets[row + 1], b_end = b->offsets[row + 1];
    for (int64_t i = a->offsets[row], j = b->offsets[row]; i < a_end || j < b_end;) {
        const int32_t in_a = i < a_end ? a->columns[i] : INT32_MAX, in_b = j < b_end ? b->columns[j] : INT32_MAX;
        const float sum = (in_a <= in_b ? x * a->values[i++] : 0) + (in_b <= in_a ? y * b->values[j++] : 0);
        if (out->columns && sum != 0) {
            out->columns[count] = in_a < in_b ? in_a : in_b;
            out->values[count] = sum;
        }
        count += sum != 0;
    }
    return count;
}

static recsys_status add_weights(const rs_csr *a, float x, const rs_csr *b, float y, rs_csr *out)
{
    int64_t count = 0;
    for (int32_t row = 0; row < a->n_rows; row++)
        count = add_rows(a, x, b, y, row, &(rs_csr){0}, count);
    RS_TRY(rs_csr_alloc(a->n_rows, a->n_columns, count, true, out));
    for (int32_t row = 0; row < a->n_rows; row++)
        out->offsets[row + 1] = add_rows(a, x, b, y, row, out, out->offsets[row]);
    return RECSYS_OK;
}

static recsys_status merge_into(rs_blend_part *part, rs_blend_part other)
{
    recsys_slim *merged = NULL;
    RS_TRY(rs_model_new(&rs_slim_kind, &merged));
    recsys_status status = rs_model_describe_as(&merged->base, part->model);
    if (status == RECSYS_OK)
        status = add_weights(&recsys_model_as_slim(part->model)->weights, part->factor,
                             &recsys_model_as_slim(other.model)->weights, other.factor, &merged->weights);
    recsys_model_free(part->model);
    *part = (rs_blend_part){&merged->base, 1};
    return status;
}

/* Factors come last, since the last part's search starts from what the others have found, and theirs costs the most. */
recsys_status rs_blend_make_parts(rs_blend *blend)
{
    static const int32_t order[] = {RECSYS_FILE_SLIM, RECSYS_FILE_POPULAR, RECSYS_FILE_MF};
    for (int32_t k = 0; k < RS_COUNT(order); k++)
        for (const rs_member *member = blend->members; member < blend->members + blend->n_members; member++) {
            if (!is_kind(member->model, order[k]))
                continue;
            const double factor = member->weight / blend->members->weight * (blend->members->scale / member->scale);
            const rs_blend_part part = {member->model, (float)fmin(fmax(factor, RS_LEAST_SCALE), RS_MOST_SCALE)};
            if (member == blend->members)
                blend->leader = blend->n_parts;
            if (order[k] == RECSYS_FILE_SLIM && blend->n_parts > 0)
                RS_TRY(merge_into(blend->parts, part));
            else
                blend->parts[blend->n_parts++] = (rs_blend_part){rs_model_retain(part.model), part.factor};
        }
    return RECSYS_OK;
}
