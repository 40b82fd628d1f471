#include "elasticnet/sweeps/order.h"

#include "elasticnet/sweeps/tuning.h"

#include <string.h>

/* The kernel looks ahead past the end of a list. */
static void end_list(int32_t *list, int32_t count)
{
    memset(list + count, 0, RS_ROWS_AHEAD * sizeof *list);
}

rs_row_order rs_list_rows(rs_panel *panel)
{
    int32_t count = 0;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        panel->order[count] = index;
        count += row->used || (row->most_correlation > panel->state.l1 && row->squares >= RS_LEAST_SQUARES);
    }
    end_list(panel->order, count);
    return (rs_row_order){panel, count, count};
}

bool rs_goes_in_runs(const rs_row_order *order)
{
    const rs_panel *panel = order->panel;
    return order->n_awake >= FEWEST_RUNS * RUN_LENGTH && panel->n_entries < (int64_t)SHORT_COLUMN * panel->n_rows;
}

static void sort_by_length(const rs_panel *panel, int32_t run[RUN_LENGTH])
{
    enum { N_LENGTHS = 16 };
    int32_t starts[N_LENGTHS + 1] = {0}, rows[RUN_LENGTH], lengths[RUN_LENGTH];
    for (int32_t k = 0; k < RUN_LENGTH; k++) {
        rows[k] = run[k];
        lengths[k] = (int32_t)rs_min(panel->state.rows[run[k]].n_strides, N_LENGTHS - 1);
        starts[lengths[k] + 1]++;
    }
    for (int32_t length = 0; length < N_LENGTHS; length++)
        starts[length + 1] += starts[length];
    for (int32_t k = 0; k < RUN_LENGTH; k++)
        run[starts[lengths[k]]++] = rows[k];
}

/* A run comes forward by half a sweep at most: sooner after its last visit it would have little to mend. */
static void shuffle_runs(rs_random *random, int32_t *order, int64_t n_runs)
{
    for (int64_t run = 0; run < n_runs - 1; run++) {
        int32_t *a = order + run * RUN_LENGTH;
        int32_t *b = a + rs_random_below(random, rs_min((n_runs + 1) / 2, n_runs - run)) * RUN_LENGTH;
        for (int32_t k = 0; k < RUN_LENGTH; k++) {
            const int32_t moved = a[k];
            a[k] = b[k];
            b[k] = moved;
        }
    }
}

/* Rows are opened user by user, so neighbours in the list are alike. Steps of the golden ratio make any first part of
 * the order a fairer sample of them than a shuffle does. */
static void spread_evenly(const rs_panel *panel, int32_t count)
{
    const uint32_t golden = 0x9E3779B9U;
    const int32_t shift = __builtin_clz((uint32_t)count);
    const uint32_t step = (golden >> shift | 1) << shift; /* odd, so it reaches each place below a power of 2 */
    memcpy(panel->busy, panel->order, (size_t)count * sizeof *panel->busy);
    for (uint32_t place = 0, n_taken = 0; n_taken < (uint32_t)count; place += step) {
        const uint32_t k = place >> shift;
        panel->order[n_taken] = panel->busy[rs_min(k, count - 1)];
        n_taken += k < (uint32_t)count;
    }
}

/* Short columns lose much of their time to mispredicted ends of loops. So the shuffled rows are cut into runs, each
 * sorted by length, and the next few sweeps shuffle only the runs. */
void rs_shuffle_rows(rs_row_order *order, rs_random *random)
{
    const rs_panel *panel = order->panel;
    const int64_t n_runs = rs_goes_in_runs(order) ? order->n_awake / RUN_LENGTH : 0;
    if (n_runs > 0 && order->n_awake <= order->n_in_runs && ++order->n_reshuffles < SWEEPS_PER_SHUFFLE) {
        shuffle_runs(random, panel->order, n_runs);
    } else {
        if (n_runs > 0 && panel->is_cold)
            spread_evenly(panel, order->n_awake);
        else
            rs_shuffle(random, panel->order, order->n_awake);
        for (int64_t run = 0; run < n_runs; run++)
            sort_by_length(panel, panel->order + run * RUN_LENGTH);
        order->n_reshuffles = 0;
    }
    order->n_in_runs = n_runs > 0 ? order->n_awake : 0;
}

/* A row that has weights is likely to move, and so to go over its column twice. */
static int64_t work_of(const rs_panel_row *row)
{
    return (int64_t)row->n_strides * (1 + (row->used != 0));
}

void rs_rest_idle_rows(rs_row_order *order, int32_t n_swept, float enough)
{
    const rs_panel *panel = order->panel;
    int64_t work = 0;
    int64_t awake_work = 0;
    int32_t n_awake = 0;
    for (int32_t k = 0; k < n_swept; k++) {
        const int32_t index = panel->order[k];
        const rs_panel_row *row = &panel->state.rows[index];
        const bool is_awake = row->slack <= enough;
        panel->order[k] = panel->order[n_awake];
        panel->order[n_awake] = index;
        n_awake += is_awake;
        awake_work += is_awake * work_of(row);
        work += work_of(row);
    }
    order->n_awake = n_awake;
    order->awake_work = awake_work;
    order->full_work = n_swept == order->n_rows ? work : order->full_work;
}

/* What a row has left to mend grows with its last step, its weights, and the part of the sweep that came after it. It
 * is busy if that is large for its cost, by the measure of a row with the mean of each. */
int32_t rs_list_busy_rows(const rs_row_order *order, const rs_pass_result *sweep, float enough, double *idle_share)
{
    const rs_panel *panel = order->panel;
    const int32_t n_rows = order->n_awake;
    const double mean_cost = (double)panel->n_entries / RS_PANEL_STRIDE / panel->n_rows + STRIDES_PER_STEP;
    const double mean_weights = (double)sweep->n_moved / n_rows;
    const float least = (float)(BUSY_WORTH * sweep->steps / n_rows * mean_weights * mean_weights / mean_cost);
    const float shelter_per_row = SHELTER_OF_LAST / (float)n_rows;
    int32_t count = 0;
    int64_t work = 1, idle_work = 0;
    for (int32_t k = 0; k < n_rows; k++) {
        const rs_panel_row *row = &panel->state.rows[panel->order[k]];
        const float exposure = 1 - shelter_per_row * (float)k;
        panel->busy[count] = panel->order[k];
        count += -row->slack * exposure * exposure > least * ((float)row->n_strides + STRIDES_PER_STEP);
        work += work_of(row);
        idle_work += (row->slack > enough) * work_of(row);
    }
    end_list(panel->busy, count);
    *idle_share = (double)idle_work / (double)work;
    return count;
}
