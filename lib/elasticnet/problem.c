#include "elasticnet/problem.h"

#include "kernels/panel.h"

#include <float.h>
#include <math.h>

float rs_round_user_weights(float *weights, int32_t n_users)
{
    float largest = FLT_MIN;
    for (int32_t user = 0; user < n_users; user++)
        largest = weights[user] > largest ? weights[user] : largest;
    const float step = (float)exp2(ceil(log2((double)largest / RS_MOST_WEIGHT_STEPS)));
    for (int32_t user = 0; user < n_users; user++)
        weights[user] = step * fmaxf(rintf(weights[user] / step), 1);
    return step;
}
