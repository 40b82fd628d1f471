#include "tune/search.h"

/* The search ends once steps of this many sizes, each half the one before, have failed in every direction. */
enum { N_STEP_SIZES = 3 };

typedef struct {
    const rs_space *space;
    rs_trial_fn try_point;
    void *context;
    rs_point best;
    bool is_over;
} search;

/* Repeats a move for as long as it helps, and says whether it did. */
static bool advance(search *state, const rs_point *move)
{
    bool has_helped = false;
    while (!state->is_over) {
        rs_point point = state->best;
        for (int32_t k = 0; k < state->space->n_dimensions; k++)
            point.values[k] = rs_dimension_move(&state->space->dimensions[k], point.values[k], move->values[k]);
        const rs_trial_verdict verdict = state->try_point(state->context, &point);
        state->is_over = verdict == RS_SEARCH_OVER;
        if (verdict != RS_BEST_SO_FAR)
            break;
        state->best = point;
        has_helped = true;
    }
    return has_helped;
}

/* Moves along one dimension, by *step or else by its opposite, and leaves in *step the one that helped. */
static bool explore(search *state, int32_t dimension, double *step)
{
    for (int32_t attempt = 0; attempt < 2; attempt++) {
        rs_point move = {{0}};
        move.values[dimension] = *step;
        if (advance(state, &move))
            return true;
        *step = -*step;
    }
    return false;
}

/* Where several options moved together there may be a ridge, so go on in that direction. */
static void follow_ridge(search *state, const rs_point *origin)
{
    rs_point move = {{0}};
    for (int32_t k = 0; k < state->space->n_dimensions; k++)
        move.values[k] = rs_dimension_distance(&state->space->dimensions[k], origin->values[k], state->best.values[k]);
    advance(state, &move);
}

void rs_search(const rs_space *space, rs_trial_fn try_point, void *context)
{
    search state = {space, try_point, context, space->start};
    double steps[RS_MAX_DIMENSIONS] = {0};
    for (int32_t k = 0; k < space->n_dimensions; k++)
        steps[k] = space->dimensions[k].step;

    for (int32_t size = 0; size < N_STEP_SIZES && !state.is_over;) {
        const rs_point origin = state.best;
        int32_t n_moved = 0;
        for (int32_t k = 0; k < space->n_dimensions; k++)
            n_moved += explore(&state, k, &steps[k]);
        if (n_moved > 1)
            follow_ridge(&state, &origin);
        if (n_moved > 0)
            continue;
        size++;
        for (int32_t k = 0; k < space->n_dimensions; k++)
            steps[k] /= 2;
    }
}
