/* Householder reduction to a tridiagonal matrix, then QR steps with Wilkinson's shift (Golub and Van Loan, section
 * 8.3). Everything works on whole rows. */
#include "kernels/eigen.h"

#include "kernels/vector.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

/* Beside a largest element of 1, anything smaller than this is rounding. */
static const double negligible = 1e-10;

/* These three run on to the end of the vector that holds element n - 1. */
RS_INLINE float dot(int64_t n, const float *x, const float *y)
{
    rs_vector sum = rs_splat(0);
    for (int64_t k = 0; k < n; k += RS_LANES)
        sum += rs_load(x + k) * rs_load(y + k);
    return rs_sum(sum);
}

RS_INLINE void add_scaled(int64_t n, float a, const float *x, float *y)
{
    for (int64_t k = 0; k < n; k += RS_LANES)
        rs_store(y + k, rs_load(y + k) + a * rs_load(x + k));
}

RS_INLINE void rotate(int64_t n, float cosine, float sine, float *x, float *y)
{
    for (int64_t k = 0; k < n; k += RS_LANES) {
        const rs_vector a = rs_load(x + k), b = rs_load(y + k);
        rs_store(x + k, cosine * a + sine * b);
        rs_store(y + k, cosine * b - sine * a);
    }
}

/* Divides the matrix by its largest element, so that no square overflows, and returns that. */
static double normalise(const rs_eigen_problem *p)
{
    rs_vector most = rs_splat(FLT_MIN);
    for (int64_t k = 0; k < p->n * p->stride; k += RS_LANES)
        most = rs_greater(most, rs_magnitude(rs_load(p->matrix + k)));
    float largest = 0;
    for (int32_t lane = 0; lane < RS_LANES; lane++)
        largest = fmaxf(largest, most[lane]);
    for (int64_t k = 0; k < p->n * p->stride; k += RS_LANES)
        rs_store(p->matrix + k, rs_load(p->matrix + k) / largest);
    return largest;
}

/* Turns x[0:n] into the v for which I - v v' maps x onto its last axis, and returns where on that axis. */
static double make_reflector(int64_t n, int64_t stride, float *x)
{
    memset(x + n, 0, (size_t)(stride - n) * sizeof *x);
    const double norm = sqrt((double)dot(n, x, x)), image = -copysign(norm, x[n - 1]);
    const float scale = norm < negligible ? 0 : (float)(1 / sqrt(norm * (norm + fabsf(x[n - 1]))));
    x[n - 1] -= (float)image;
    for (int64_t k = 0; k < n; k += RS_LANES)
        rs_store(x + k, scale * rs_load(x + k));
    return image;
}

/* Leaves the diagonal in `values`, element (i, i + 1) in spare[i], and reflector i in row i of the matrix. */
static void tridiagonalise(const rs_eigen_problem *p)
{
    float *w = p->row;
    for (int64_t i = p->n - 1; i > 0; i--) {
        float *v = p->matrix + i * p->stride;
        p->values[i] = v[i];
        p->spare[i - 1] = make_reflector(i, p->stride, v);

        /* (I - v v') A (I - v v') = A - v w' - w v', with w = A v - (v'A v / 2) v. */
        memset(w, 0, (size_t)p->stride * sizeof *w);
        for (int64_t r = 0; r < i; r++)
            w[r] = dot(i, p->matrix + r * p->stride, v);
        add_scaled(i, -dot(i, v, w) / 2, v, w);
        for (int64_t r = 0; r < i; r++) {
            add_scaled(i, -v[r], w, p->matrix + r * p->stride);
            add_scaled(i, -w[r], v, p->matrix + r * p->stride);
        }
    }
    p->values[0] = p->matrix[0];
}

static void multiply_reflectors(const rs_eigen_problem *p)
{
    memset(p->vectors, 0, (size_t)(p->n * p->stride) * sizeof *p->vectors);
    for (int64_t i = 0; i < p->n; i++) {
        const float *v = p->matrix + i * p->stride;
        for (int64_t r = 0; r < i; r++) {
            float *row = p->vectors + r * p->stride;
            add_scaled(i, -dot(i, row, v), v, row);
        }
        p->vectors[i * p->stride + i] = 1;
    }
}

/* One shifted QR step on rows first to last of the tridiagonal matrix (d, e): a bulge is chased down by rotations. */
static void chase_bulge(const rs_eigen_problem *p, int64_t first, int64_t last)
{
    double *d = p->values, *e = p->spare;
    const double half_gap = (d[last - 1] - d[last]) / 2, square = e[last - 1] * e[last - 1];
    const double shift = d[last] - square / (half_gap + copysign(sqrt(half_gap * half_gap + square), half_gap));
    double lead = d[first] - shift, bulge = e[first];
    for (int64_t k = first; k < last; k++) {
        const double length = sqrt(lead * lead + bulge * bulge);
        const double c = length > 0 ? lead / length : 1, s = length > 0 ? bulge / length : 0;
        if (k > first)
            e[k - 1] = length;
        const double mixed = s * (d[k + 1] - d[k]) + 2 * c * e[k];
        d[k] += s * mixed;
        d[k + 1] -= s * mixed;
        lead = e[k] = c * mixed - e[k];
        if (k + 1 < last) {
            bulge = s * e[k + 1];
            e[k + 1] *= c;
        }
        rotate(p->n, (float)c, (float)s, p->vectors + k * p->stride, p->vectors + (k + 1) * p->stride);
    }
}

static bool is_coupled(const rs_eigen_problem *p, int64_t i)
{
    return fabs(p->spare[i]) > negligible + FLT_EPSILON / 2 * (fabs(p->values[i]) + fabs(p->values[i + 1]));
}

static void diagonalise(const rs_eigen_problem *p)
{
    const int32_t most_steps = 60; /* two are usual */
    for (int64_t last = p->n - 1; last > 0; last--) {
        for (int32_t step = 0; step < most_steps && is_coupled(p, last - 1); step++) {
            int64_t first = last - 1;
            while (first > 0 && is_coupled(p, first - 1))
                first--;
            chase_bulge(p, first, last);
        }
    }
}

static void sort_descending(const rs_eigen_problem *p)
{
    for (int64_t i = 0; i < p->n; i++) {
        int64_t best = i;
        for (int64_t other = i + 1; other < p->n; other++)
            best = p->values[other] > p->values[best] ? other : best;
        if (best == i)
            continue;
        const double displaced = p->values[i];
        p->values[i] = p->values[best];
        p->values[best] = displaced;
        rotate(p->n, 0, 1, p->vectors + i * p->stride, p->vectors + best * p->stride); /* a swap, up to sign */
    }
}

static void decompose(const rs_eigen_problem *problem)
{
    const double scale = normalise(problem);
    tridiagonalise(problem);
    multiply_reflectors(problem);
    diagonalise(problem);
    sort_descending(problem);
    for (int32_t i = 0; i < problem->n; i++)
        problem->values[i] *= scale;
}

const rs_eigen_kernels RS_KERNEL_TABLE(eigen) = {decompose};
