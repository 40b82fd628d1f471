/* Kernels of the search for similar items. */
#ifndef RS_KERNELS_SIMILARITY_H
#define RS_KERNELS_SIMILARITY_H

#include "kernels/dispatch.h"
#include "kernels/rows.h"

/* For one target, every similarity is dot / (scale item_terms[i] + offset + slope dot), held from `least` to `most`. */
typedef struct {
    const float *item_terms;
    int32_t target;
    float scale, offset, slope;
    float least, most;
} rs_similarity_formula;

typedef struct {
    int32_t lanes;

    /* The dot products of all items with one target in each lane. `targets` is the bits of users x lanes floats,
     * aligned to a cache line, and `dots` is lanes x items. It fills in the items from `first_item` to before
     * `end_item`, in O(their entries), however few ratings the targets have. */
    void (*correlate)(const rs_rows *by_item, int32_t first_item, int32_t end_item, const uint32_t *targets,
                      float *dots);

    /* The same for twice the targets at the same memory traffic, where the low 16 bits of every value are zero. Each
     * word of `targets` has the high half of one lane's value in its own, and that of the lane `lanes` on below. */
    void (*correlate_pairs)(const rs_rows *by_item, int32_t first_item, int32_t end_item, const uint32_t *targets,
                            float *dots);

    /* Turns dot products into similarities, and the target's own into 0. */
    void (*normalise)(const rs_similarity_formula *formula, int32_t count, const int32_t *items, float *values);

    /* Takes dots[i] for the items from `first_item` to before `end_item`, and leaves zeros. Lists those whose
     * similarity is larger in size than `bar`, and returns how many. The list needs room for all. */
    int32_t (*sift)(const rs_similarity_formula *formula, int32_t first_item, int32_t end_item, float *dots, float bar,
                    int32_t *items, float *values);
} rs_similarity_kernels;

RS_DECLARE_KERNELS(similarity)

#endif
