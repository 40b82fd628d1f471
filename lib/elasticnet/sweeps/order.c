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

/* Short columns lose much of their time to mispredicted ends of loops. So the shuffled rows are cut into runs, each
 * sorted by length, and the next few sweeps shuffle only the runs. */
void rs_shuffle_rows(rs_row_order *order, rs_random *random)
{
    const rs_panel *panel = order->panel;
    const int64_t n_runs = rs_goes_in_runs(order) ? order->n_awake / RUN_LENGTH : 0;
    if (n_runs > 0 && order->n_awake <= order->n_in_runs && ++order->n_reshuffles < SWEEPS_PER_SHUFFLE) {
        shuffle_runs(random, panel->order, n_runs);
    } else {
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

/* A row is busy if its step over the root of its cost is BUSY_STEP times that of the mean step and the mean cost. */
int32_t rs_list_busy_rows(const rs_row_order *order, double steps, float enough, rs_random *random, double *idle_share)
{
    const rs_panel *panel = order->panel;
    const double mean_cost = (double)panel->n_entries / RS_PANEL_STRIDE / panel->n_rows + STRIDES_PER_STEP;
    const float inverse_least = (float)(order->n_awake * sqrt(mean_cost) / fmax(BUSY_STEP * steps, FLT_MIN));
    int32_t count = 0;
    int64_t work = 1, idle_work = 0;
    for (int32_t index = 0; index < panel->n_rows; index++) {
        const rs_panel_row *row = &panel->state.rows[index];
        const float step = -row->slack * inverse_least;
        panel->busy[count] = index;
        count += step * fabsf(step) > (float)row->n_strides + STRIDES_PER_STEP;
        work += work_of(row);
        idle_work += (row->slack > enough) * work_of(row);
    }
    end_list(panel->busy, count);
    rs_shuffle(random, panel->busy, count);
    *idle_share = (double)idle_work / (double)work;
    return count;
}
