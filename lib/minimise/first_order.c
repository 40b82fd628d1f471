/* Gradient descent and nonlinear conjugate gradient: the same line search along different directions. */
#include "minimise/minimise.h"

#include "core/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 40, CLEARED_AT_ONCE = 1 << 20 };

typedef struct {
    double *x, *gradient;
    double value;
} point;

typedef struct {
    const rs_minimisation *problem;
    bool is_conjugate;
    point here, trial;
    double *direction;
    double slope; /* of the value along the direction, here */
    double step;  /* the length to try, and then the one that was taken */
} search;

/* Four sums, so that the additions overlap. */
static double dot(int64_t n, const double *a, const double *b)
{
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int64_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* With tens of millions of variables, a few passes over them take long enough to keep a cancel waiting. */
static recsys_status pulse(const search *s)
{
    return rs_watch_work(&s->problem->convergence->watch, 0, 0);
}

static recsys_status try_step(search *s)
{
    RS_TRY(pulse(s));
    const double step = s->step;
    for (int64_t i = 0; i < s->problem->n; i++)
        s->trial.x[i] = s->here.x[i] + step * s->direction[i];
    RS_TRY(pulse(s));
    return s->problem->evaluate(s->problem->context, s->trial.x, &s->trial.value, s->trial.gradient);
}

/* Armijo's condition; false for NaN. */
static bool falls_enough(const search *s)
{
    return s->trial.value < s->here.value + 1e-4 * s->step * s->slope;
}

/* Moves the step to the lowest point of the parabola through what is known, within these multiples of it. */
static void interpolate(search *s, double least, double most)
{
    const double expected = -s->step * s->slope, excess = s->trial.value - s->here.value + expected;
    s->step *= excess <= 0 ? most : fmin(fmax(expected / (2 * excess), least), most);
}

/* Backtracks until `trial` is low enough. Directions only stay conjugate if each line is searched closely, so for them
 * a first step that is far from the parabola's lowest point is corrected. */
static recsys_status search_line(search *s, bool *found)
{
    RS_TRY(try_step(s));
    if (s->is_conjugate && falls_enough(s) &&
        fabs(dot(s->problem->n, s->trial.gradient, s->direction)) > -0.2 * s->slope) {
        interpolate(s, 0.1, 10);
        RS_TRY(try_step(s));
    }
    for (int32_t trial = 0; trial < MOST_TRIALS && !falls_enough(s); trial++) {
        interpolate(s, 0.1, 0.5);
        RS_TRY(try_step(s));
    }
    *found = falls_enough(s);
    return RECSYS_OK;
}

/* direction = kept * direction - gradient */
static void turn(search *s, double kept)
{
    for (int64_t i = 0; i < s->problem->n; i++)
        s->direction[i] = kept * s->direction[i] - s->here.gradient[i];
    s->slope = dot(s->problem->n, s->direction, s->here.gradient);
}

/* Moves to `trial`, and chooses the next direction and the first step along it. */
static void advance(search *s)
{
    const int64_t n = s->problem->n;
    const point last = s->here;
    s->here = s->trial;
    s->trial = last;
    const double old_square = dot(n, last.gradient, last.gradient), cross = dot(n, last.gradient, s->here.gradient);
    const double square = dot(n, s->here.gradient, s->here.gradient), last_slope = s->slope;
    if (s->is_conjugate) {
        turn(s, fmax((square - cross) / old_square, 0)); /* Polak and Ribiere */
        if (s->slope >= 0)
            turn(s, 0);
        s->step *= fmin(last_slope / s->slope, 10);
    } else {
        turn(s, 0);
        const double curvature = old_square - cross; /* Barzilai and Borwein's step, where that is positive */
        s->step *= curvature > 0 ? curvature / (old_square - 2 * cross + square) : 2;
    }
}

static recsys_status iterate(search *s)
{
    const rs_minimisation *problem = s->problem;
    RS_TRY(problem->evaluate(problem->context, s->here.x, &s->here.value, s->here.gradient));
    RS_TRY(rs_check_objective(s->here.value));
    turn(s, 0);
    while (!problem->convergence->is_over) {
        bool found = false;
        if (s->slope < 0)
            RS_TRY(search_line(s, &found));
        if (!found) {
            rs_convergence_settle(problem->convergence, s->here.value);
            break;
        }
        advance(s);
        RS_TRY(rs_convergence_next(problem->convergence, s->here.value));
    }
    return RECSYS_OK;
}

/* The first touch of gigabytes takes seconds. */
static recsys_status clear(const search *s, int64_t n, double *memory)
{
    for (int64_t first = 0; first < n; first += CLEARED_AT_ONCE) {
        RS_TRY(pulse(s));
        memset(memory + first, 0, (size_t)rs_min(CLEARED_AT_ONCE, n - first) * sizeof *memory);
    }
    return RECSYS_OK;
}

static recsys_status minimise(const rs_minimisation *problem, bool is_conjugate, double *x)
{
    const int64_t n = problem->n;
    double *memory = NULL;
    RS_TRY(RS_ALLOC(memory, 4 * n));
    search s = {problem, is_conjugate, {x, memory}, {memory + n, memory + 2 * n}, memory + 3 * n, .step = 0.5};
    recsys_status status = clear(&s, 4 * n, memory);
    if (status == RECSYS_OK)
        status = iterate(&s);
    memmove(x, s.here.x, (size_t)n * sizeof *x);
    rs_free(memory);
    return status;
}

recsys_status rs_gradient_descent(const rs_minimisation *problem, double *x)
{
    return minimise(problem, false, x);
}

recsys_status rs_nonlinear_cg(const rs_minimisation *problem, double *x)
{
    return minimise(problem, true, x);
}
