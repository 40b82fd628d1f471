/* The handle: its tensors, and what it tells. A member's tensors are those of its own file, each with "member0." or the
 * like before its name, and without the items' ids, which are the blend's. */
#include "blend/blend.h"

#include "model/algorithm.h"

#include <string.h>

static void free_parts(recsys_model *base)
{
    rs_blend *blend = (rs_blend *)base;
    for (int32_t k = 0; k < RECSYS_MAX_MEMBERS; k++) {
        recsys_model_free(blend->members[k].model);
        recsys_model_free(blend->parts[k].model);
    }
}

static void pack_member(const rs_member *member, int32_t index, rs_contents *contents)
{
    int32_t n_kept = contents->n_tensors;
    rs_put_integer(contents, "kind", member->model->kind->code);
    rs_put_text(contents, "options", member->model->options);
    rs_put_real(contents, "weight", member->weight);
    rs_put_real(contents, "scale", member->scale);
    rs_model_pack(member->model, NULL, contents);
    for (int32_t k = n_kept; k < contents->n_tensors; k++) {
        const rs_tensor own = contents->tensors[k];
        contents->tensors[n_kept] = own;
        rs_format(contents->tensors[n_kept].name, sizeof own.name, "member%d.%s", index, own.name);
        n_kept += strcmp(own.name, "item_ids") != 0;
    }
    contents->n_tensors = n_kept;
}

static void pack(const recsys_model *base, rs_contents *contents)
{
    const rs_blend *blend = (const rs_blend *)base;
    rs_put_integer(contents, "n_members", blend->n_members);
    for (int32_t k = 0; k < blend->n_members; k++)
        pack_member(&blend->members[k], k, contents);
    contents->options = base->options;
    contents->is_format_2 = true;
}

static void take_tensors(const rs_contents *all, int32_t index, rs_contents *own)
{
    char prefix[RS_TENSOR_NAME_SIZE];
    const int length = rs_format(prefix, sizeof prefix, "member%d.", index);
    for (const rs_tensor *tensor = all->tensors; tensor < all->tensors + all->n_tensors; tensor++)
        if (strncmp(tensor->name, prefix, (size_t)length) == 0) {
            own->tensors[own->n_tensors] = *tensor;
            rs_format(own->tensors[own->n_tensors++].name, sizeof tensor->name, "%s", tensor->name + length);
        }
}

/* `own` starts zeroed. The caller frees *options. */
static recsys_status unpack_member(const rs_loaded *file, rs_blend *blend, int32_t index, rs_contents *own,
                                   char **options)
{
    rs_member *member = &blend->members[index];
    take_tensors(file->contents, index, own);
    RS_TRY(rs_get_real_within(own, "weight", RS_LEAST_WEIGHT, RS_MOST_WEIGHT, &member->weight));
    RS_TRY(rs_get_real_within(own, "scale", RS_LEAST_SCALE, RS_MOST_SCALE, &member->scale));
    RS_TRY(rs_get_count(own, "kind", RECSYS_FILE_BLEND - 1, &own->kind));
    RS_TRY(rs_get_text(own, "options", options));
    own->options = *options;
    rs_loaded nested = {own, rs_storage_retain(blend->base.storage), file->run};
    const recsys_status status = rs_model_unpack(&nested, &member->model);
    rs_storage_release(nested.storage);
    RS_TRY(status);
    if (member->model->n_items != blend->base.n_items || member->model->item_ids)
        return rs_fail(RECSYS_ERROR_FORMAT, "its items are not the blend's");
    member->model->item_ids = rs_ids_retain(blend->base.item_ids);
    return RECSYS_OK;
}

static recsys_status unpack(const rs_loaded *file, recsys_model *base)
{
    rs_blend *blend = (rs_blend *)base;
    int64_t n_members = 0;
    RS_TRY(rs_get_integer(file->contents, "n_members", 1, RECSYS_MAX_MEMBERS, &n_members));
    for (; blend->n_members < n_members; blend->n_members++) {
        rs_contents *own = NULL;
        char *options = NULL;
        RS_TRY(RS_CALLOC(own, 1));
        const recsys_status status = unpack_member(file, blend, blend->n_members, own, &options);
        rs_free(own);
        rs_free(options);
        if (status != RECSYS_OK)
            return rs_fail(status, "member %d of the blend: %s", blend->n_members, recsys_last_error());
    }
    return rs_blend_check_members(blend) == RECSYS_OK ? rs_blend_make_parts(blend) : RECSYS_ERROR_FORMAT;
}

const rs_model_kind rs_blend_kind = {RECSYS_FILE_BLEND, "blend", sizeof(rs_blend), free_parts, pack, unpack};

int32_t recsys_blend_n_members(const recsys_model *model)
{
    return model && model->kind == &rs_blend_kind ? ((const rs_blend *)model)->n_members : 0;
}

static rs_member find_member(const recsys_model *model, int32_t member)
{
    return member >= 0 && member < recsys_blend_n_members(model) ? ((const rs_blend *)model)->members[member]
                                                                 : (rs_member){NULL, NAN, NAN};
}

const recsys_model *recsys_blend_member(const recsys_model *model, int32_t member)
{
    return find_member(model, member).model;
}

double recsys_blend_weight(const recsys_model *model, int32_t member)
{
    return find_member(model, member).weight;
}

double recsys_blend_scale(const recsys_model *model, int32_t member)
{
    return find_member(model, member).scale;
}
