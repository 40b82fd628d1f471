/* What a fit with either loss keeps of each target, at each point of its path, and how those add up to its result. */
#ifndef RS_ELASTICNET_SOLUTIONS_H
#define RS_ELASTICNET_SOLUTIONS_H

#include "elasticnet/problem.h"
#include "sparse/targets.h"

/* The caller sets the first four or five, and zeroes the rest. */
typedef struct {
    const rs_elasticnet_problem *problem;
    rs_run run; /* with no more threads than there is work and memory for */
    int32_t n_points;
    const rs_penalty *penalties;
    recsys_status (*next_round)(void *solver, int64_t *n_tasks); /* as in rs_targets */

    rs_watch watch;
    rs_csr start;                    /* by target */
    rs_elasticnet_report *of_target; /* points x items; the objective is NaN until it is fitted */
    rs_targets targets;
} rs_solutions;

static inline bool rs_is_target(const rs_elasticnet_problem *problem, int64_t item)
{
    return !problem->is_target || problem->is_target[item];
}

int32_t rs_count_targets(const rs_elasticnet_problem *problem);

/* The memory that these take, with that of a small model. */
double rs_solutions_bytes(const rs_solutions *self);

/* Sets the watch going, with every target in its total. The caller frees `self` whether or not this works. */
recsys_status rs_solutions_start(rs_solutions *self);
void rs_solutions_free(rs_solutions *self);

/* Runs the tasks, which keep the solutions, and then gives what rs_elasticnet_path does. `solver` begins with its
 * rs_solutions, and is the tasks' context. */
recsys_status rs_solutions_find(void *solver, int64_t n_tasks, rs_task_fn solve, rs_csr *weights,
                                rs_elasticnet_report *reports);

/* Overwrites both arrays. */
recsys_status rs_solutions_keep(rs_solutions *self, int32_t point, int32_t worker, int32_t target,
                                rs_elasticnet_report report, int32_t count, int32_t *items, float *weights);

#endif
