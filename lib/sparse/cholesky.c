/* Only CHOLMOD's simplicial code is called: it is LGPL, calls no BLAS, and so gives the same bits on any run. */
#include "sparse/cholesky.h"

#include "core/text.h"

#ifdef RS_CHOLMOD_off

recsys_status rs_require_cholmod(void)
{
    return rs_fail(RECSYS_ERROR_OPTION,
                   "solver=sparse_cholesky needs CHOLMOD, and this librecsys was built without it");
}

recsys_status rs_sparse_cholesky(const rs_cholesky_problem *problem, rs_csr *factor)
{
    (void)problem, (void)factor;
    return rs_require_cholmod();
}

#else

#include <cholmod.h>
#include <dlfcn.h>

static void *_Atomic library; /* never unloaded */

#ifdef RS_CHOLMOD_link
#define SONAME NULL
#define CHOLMOD_CALL(name) cholmod_l_##name
#else
/* Its structs are laid out as in the header only under this name. */
#define SONAME "libcholmod.so." RS_TEXT_OF(CHOLMOD_MAIN_VERSION)
#define CHOLMOD_CALL(name) ((__typeof__(&cholmod_l_##name))dlsym(library, "cholmod_l_" #name))
#endif

recsys_status rs_require_cholmod(void)
{
    void *loaded = library ? library : dlopen(SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!loaded)
        return rs_fail(RECSYS_ERROR_OPTION, "solver=sparse_cholesky needs CHOLMOD, from SuiteSparse: %s", dlerror());
    library = loaded;
    return RECSYS_OK;
}

typedef struct {
    cholmod_common common;
    cholmod_sparse *matrix;
    cholmod_factor *factor;
} factorisation;

static recsys_status failure(const factorisation *job)
{
    return rs_fail(RECSYS_ERROR_MEMORY, "not enough memory for a sparse Cholesky factorisation (CHOLMOD status %d)",
                   job->common.status);
}

/* Our lower triangle by rows is CHOLMOD's upper triangle by columns. */
static void copy_triangle(const rs_cholesky_problem *problem, const cholmod_sparse *matrix)
{
    const rs_csr *source = problem->off_diagonal;
    int64_t *offsets = matrix->p;
    int64_t *rows = matrix->i;
    double *values = matrix->x;
    int64_t count = offsets[0] = 0;
    for (int32_t row = 0; row < source->n_rows; row++) {
        for (int64_t k = source->offsets[row]; k < source->offsets[row + 1] && source->columns[k] < row; k++) {
            rows[count] = source->columns[k];
            values[count++] = source->values[k];
        }
        rows[count] = row;
        values[count++] = problem->diagonal[row];
        offsets[row + 1] = count;
    }
}

static bool has_sound_pivots(const rs_cholesky_problem *problem, const cholmod_factor *factor)
{
    const int64_t *order = factor->Perm;
    const int64_t *offsets = factor->p;
    const double *values = factor->x;
    for (size_t k = 0; k < factor->minor; k++)
        if (!(values[offsets[k]] * values[offsets[k]] >= problem->min_pivots[order[k]]))
            return false;
    return factor->minor == factor->n;
}

static recsys_status copy_factor(const cholmod_factor *factor, rs_csr *out)
{
    const int64_t *order = factor->Perm;
    const int64_t *offsets = factor->p;
    const int64_t *lengths = factor->nz;
    const int64_t *rows = factor->i;
    const double *values = factor->x;
    const int32_t n = (int32_t)factor->n;
    RS_TRY(rs_csr_alloc(n, n, (int64_t)factor->nzmax, true, out));
    int64_t count = 0;
    for (int32_t column = 0; column < n; column++) {
        for (int64_t k = offsets[column]; k < offsets[column] + lengths[column]; k++) {
            out->columns[count] = (int32_t)order[rows[k]];
            out->values[count++] = (float)values[k];
        }
        out->offsets[column + 1] = count;
    }
    return RECSYS_OK;
}

static recsys_status factorise(factorisation *job, const rs_cholesky_problem *problem, rs_csr *out)
{
    const size_t n = (size_t)problem->off_diagonal->n_rows;
    const size_t room = (size_t)rs_csr_n_entries(problem->off_diagonal) + n;
    job->matrix = CHOLMOD_CALL(allocate_sparse)(n, n, room, true, true, 1, CHOLMOD_REAL, &job->common);
    if (!job->matrix)
        return failure(job);
    copy_triangle(problem, job->matrix);

    job->factor = CHOLMOD_CALL(analyze)(job->matrix, &job->common);
    if (!job->factor || job->common.status < CHOLMOD_OK)
        return failure(job);
    if (job->common.lnz > (double)problem->max_entries)
        return RECSYS_OK;
    if (!CHOLMOD_CALL(factorize)(job->matrix, job->factor, &job->common) || job->common.status < CHOLMOD_OK)
        return failure(job);
    return has_sound_pivots(problem, job->factor) ? copy_factor(job->factor, out) : RECSYS_OK;
}

recsys_status rs_sparse_cholesky(const rs_cholesky_problem *problem, rs_csr *factor)
{
    RS_TRY(rs_require_cholmod());
    factorisation job = {0};
    CHOLMOD_CALL(start)(&job.common);
    job.common.print = 0;
    job.common.supernodal = CHOLMOD_SIMPLICIAL;
    job.common.final_ll = true;
    job.common.grow2 = 0; /* no spare room for updates */
    job.common.nmethods = 1;
    job.common.method[0].ordering = CHOLMOD_AMD;

    *factor = (rs_csr){0};
    const recsys_status status = factorise(&job, problem, factor);
    CHOLMOD_CALL(free_factor)(&job.factor, &job.common);
    CHOLMOD_CALL(free_sparse)(&job.matrix, &job.common);
    CHOLMOD_CALL(finish)(&job.common);
    return status;
}

#endif
