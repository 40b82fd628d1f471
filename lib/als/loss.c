#include "als/loss.h"

#include <math.h>

float rs_item_weight(const rs_loss *loss, double n_entries)
{
    return (float)(loss->item_scale * pow(fmax(n_entries, 1), -loss->item_exponent));
}

bool rs_has_goal(const rs_loss *loss, rs_entries entries)
{
    for (int32_t i = 0; i < entries.count; i++)
        if (!loss->is_implicit || !entries.values || entries.values[i] > 0)
            return true;
    return false;
}

double rs_total_confidence(const rs_loss *loss, rs_entries entries, int32_t n_cells)
{
    const float *sizes = loss->is_implicit ? entries.values : NULL;
    const bool varies = sizes || entries.weights || entries.fades;
    double total = varies ? 0 : entries.count;
    for (int32_t i = 0; varies && i < entries.count; i++)
        total += (sizes ? fabsf(sizes[i]) : 1) * (entries.weights ? entries.weights[entries.indices[i]] : 1) *
                 (entries.fades ? entries.fades[i] : 1);
    return loss->is_implicit ? n_cells + loss->alpha * total : total;
}

double rs_penalty_weight(const rs_loss *loss, rs_entries entries, int32_t n_cells)
{
    return loss->l2_exponent == 0 ? 1 : pow(rs_total_confidence(loss, entries, n_cells), loss->l2_exponent);
}

/* A large side's biases are not in the cache, and more prefetches than loads can wait on memory at once. */
static void subtract_biases(rs_entries entries, const float *biases, float *restrict goals)
{
    int64_t i = 0;
    for (; i + RS_BIASES_AHEAD < entries.count; i++) {
        __builtin_prefetch(biases + entries.indices[i + RS_BIASES_AHEAD], 0, 2);
        goals[i] -= biases[entries.indices[i]];
    }
    for (; i < entries.count; i++)
        goals[i] -= biases[entries.indices[i]];
}

void rs_entry_terms(const rs_loss *loss, rs_entries entries, const float *other_biases, float *restrict weights,
                    float *restrict goals)
{
    const float alpha = (float)loss->alpha, mean = loss->mean;
    for (int32_t i = 0; i < entries.count; i++) {
        const float value = entries.values ? entries.values[i] : 1;
        if (loss->is_implicit) {
            weights[i] = alpha * fabsf(value);
            goals[i] = value > 0 ? 1.0F : 0.0F;
        } else {
            weights[i] = 1;
            goals[i] = other_biases ? value - mean : value;
        }
    }
    for (int32_t i = 0; entries.weights && i < entries.count; i++)
        weights[i] *= entries.weights[entries.indices[i]];
    if (other_biases)
        subtract_biases(entries, other_biases, goals);

    /* The cell's loss is `fade` times that of a rated cell, plus the rest times that of an unrated one. */
    for (int32_t i = 0; entries.fades && i < entries.count; i++) {
        const float fade = entries.fades[i];
        if (loss->is_implicit)
            goals[i] *= fade * (weights[i] + 1) / (fade * weights[i] + 1);
        weights[i] *= fade;
    }
}
