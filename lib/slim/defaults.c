#include "slim/defaults.h"

#include <math.h>

void rs_slim_default_penalties(const rs_csr *ratings, double *l1, double *l2)
{
    const double typical = rs_csr_typical_size(ratings);
    if (isnan(*l1))
        *l1 = 0.5 * typical * typical;
    if (isnan(*l2))
        *l2 = 150 * typical * typical;
}
