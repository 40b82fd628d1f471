#include "urm/treatment.h"

#include <string.h>

/* So large a share of the values, at either end, may be wild without changing the choice. */
#define WILD_SHARE 0.005
/* On a scale of stars the top is at most so many times the median. */
#define MAX_TOP_OF_STARS 3
/* A value over so many times the top is an outlier. */
#define OUTLIER_OVER_TOP 2

/* A size's bin is its float's exponent and four bits, rounded, so whole numbers up to 32 have one each. */
enum { BIN_SHIFT = 19, N_BINS = 1 << (31 - BIN_SHIFT) };

/* Of the sizes other than 0. Unlike a sample, it does not depend on the order of the entries. */
typedef struct {
    int64_t total, counts[N_BINS];
    float largest[N_BINS];
} histogram;

static void count_sizes(const recsys_urm *urm, histogram *sizes)
{
    for (int64_t k = 0, end = rs_csr_n_entries(&urm->ratings); k < end; k++) {
        const float size = fabsf(rs_urm_plain_value(urm, k));
        uint32_t bin = 0;
        memcpy(&bin, &size, sizeof bin);
        bin = (bin + (1U << (BIN_SHIFT - 1))) >> BIN_SHIFT;
        sizes->total += size > 0;
        sizes->counts[bin] += size > 0;
        if (size > sizes->largest[bin])
            sizes->largest[bin] = size;
    }
}

static double quantile(const histogram *sizes, double share)
{
    int64_t below = 0;
    for (int32_t bin = 0; bin < N_BINS; bin++) {
        below += sizes->counts[bin];
        if ((double)below > share * (double)(sizes->total - 1))
            return sizes->largest[bin];
    }
    return 1;
}

static double largest_up_to(const histogram *sizes, double limit)
{
    for (int32_t bin = N_BINS - 1; bin >= 0; bin--)
        if (sizes->counts[bin] > 0 && sizes->largest[bin] <= limit)
            return sizes->largest[bin];
    return 1;
}

/* Stars and fractions are bounded, and say how much an entry should weigh. Counts, hours and quantities start at their
 * commonest value or have a long tail, and their size says more about the item or the user than about taste. */
static rs_values choose(const histogram *sizes)
{
    const double bottom = quantile(sizes, WILD_SHARE), median = quantile(sizes, 0.5);
    const double top = quantile(sizes, 1 - WILD_SHARE);
    const bool are_stars = bottom < median && top <= MAX_TOP_OF_STARS * median;
    const bool are_fractions = bottom < top && top <= 1;
    return are_stars || are_fractions ? RS_VALUES_CAPPED : RS_VALUES_BINARY;
}

static recsys_status settle_from_values(rs_treatment *treatment, const recsys_urm *urm)
{
    histogram *sizes = NULL;
    RS_TRY(RS_CALLOC(sizes, 1));
    if (urm->ratings.values)
        count_sizes(urm, sizes);
    if (treatment->values == RS_VALUES_AUTO && urm->is_weighted)
        treatment->values = RS_VALUES_CAPPED;
    if (treatment->values == RS_VALUES_AUTO)
        treatment->values = sizes->total > 0 ? (int32_t)choose(sizes) : RS_VALUES_BINARY;
    if (treatment->values == RS_VALUES_CAPPED) {
        const double cap = largest_up_to(sizes, OUTLIER_OVER_TOP * quantile(sizes, 1 - WILD_SHARE));
        treatment->value_cap = fmin(fmax(cap, 1e-30), 1e30);
    }
    rs_free(sizes);
    return RECSYS_OK;
}

recsys_status rs_treatment_settle(rs_treatment *treatment, const recsys_urm *urm)
{
    const bool has_scale = treatment->value_scale > 0, has_cap = treatment->value_cap > 0;
    if (treatment->values == RS_VALUES_AUTO && (has_scale || has_cap))
        treatment->values = has_scale ? RS_VALUES_LOG : RS_VALUES_CAPPED;
    if (has_scale && treatment->values != RS_VALUES_LOG)
        return rs_fail(RECSYS_ERROR_OPTION, "option value_scale applies only to values=log");
    if (has_cap && treatment->values != RS_VALUES_CAPPED)
        return rs_fail(RECSYS_ERROR_OPTION, "option value_cap applies only to values=capped");

    if (treatment->values == RS_VALUES_LOG && !has_scale)
        treatment->value_scale = 1;
    if (treatment->values == RS_VALUES_AUTO || (treatment->values == RS_VALUES_CAPPED && !has_cap))
        return settle_from_values(treatment, urm);
    return RECSYS_OK;
}

float rs_treat_entry(const rs_treatment *treatment, const recsys_urm *urm, int64_t entry)
{
    const float plain = rs_urm_plain_value(urm, entry), treated = rs_treat(treatment, plain);
    return treated == plain ? rs_csr_value(&urm->ratings, entry) : treated * rs_urm_decay_factor(urm, entry);
}

bool rs_treatment_changes(const rs_treatment *treatment, const recsys_urm *urm)
{
    if (treatment->values == RS_VALUES_RAW || (!urm->ratings.values && rs_treat(treatment, 1) == 1))
        return false;
    for (int64_t k = 0, end = rs_csr_n_entries(&urm->ratings); k < end; k++) {
        const float value = rs_csr_value(&urm->ratings, k);
        if (value == 0 || rs_treat_entry(treatment, urm, k) != value)
            return true;
    }
    return false;
}

static recsys_status copy_without_zeros(const recsys_urm *urm, recsys_urm **out)
{
    const int64_t n_entries = rs_csr_n_entries(&urm->ratings);
    uint8_t *keep = NULL;
    RS_TRY(RS_ALLOC(keep, n_entries));
    for (int64_t k = 0; k < n_entries; k++)
        keep[k] = rs_csr_value(&urm->ratings, k) != 0;
    const recsys_status status = rs_urm_select(urm, keep, out);
    rs_free(keep);
    return status;
}

recsys_status rs_urm_treat(const recsys_urm *urm, const rs_treatment *treatment, recsys_urm **out)
{
    if (!rs_treatment_changes(treatment, urm)) {
        *out = rs_urm_retain(urm);
        return RECSYS_OK;
    }
    recsys_urm *treated = NULL;
    RS_TRY(copy_without_zeros(urm, &treated));
    const recsys_status status = rs_urm_spell_out_values(treated);
    for (int64_t k = 0; status == RECSYS_OK && k < rs_csr_n_entries(&treated->ratings); k++)
        treated->ratings.values[k] = rs_treat_entry(treatment, treated, k);
    return rs_urm_finish(treated, status, out);
}
