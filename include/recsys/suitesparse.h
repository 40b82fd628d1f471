/** @file
 *  Adapters between URMs and SuiteSparse's `cholmod_sparse` and `cs` matrices, whose rows are users.
 *
 *  They are compiled into the caller, against its own SuiteSparse, so that no SuiteSparse type is part of this
 *  library's ABI. The caller needs SuiteSparse's headers on its include path, and links CHOLMOD or CXSparse for what it
 *  uses. Values pass between `double` and `float`. */
#ifndef RECSYS_SUITESPARSE_H
#define RECSYS_SUITESPARSE_H

#include <recsys/urm.h>

#include <cholmod.h>
#include <cs.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Builds a URM from a CHOLMOD matrix with indices of either width, packed or not.
 *  @param matrix A pattern, or real and in double precision. A symmetric one must first be expanded by `cholmod_copy`.
 *  @param options As for recsys_urm_from_csc().
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for another kind of matrix, and otherwise as recsys_urm_from_csc(). O(entries). */
static inline recsys_status recsys_urm_from_cholmod(const cholmod_sparse *matrix, const recsys_options *options,
                                                    recsys_urm **out)
{
    if (!matrix || matrix->stype != 0)
        return recsys_adapter_error(RECSYS_ERROR_ARGUMENT, "matrix is NULL, or stores one triangle (stype is not 0)");
    if (matrix->xtype != CHOLMOD_PATTERN && (matrix->xtype != CHOLMOD_REAL || matrix->dtype != CHOLMOD_DOUBLE))
        return recsys_adapter_error(RECSYS_ERROR_ARGUMENT, "matrix is neither a pattern nor real in double precision");
    return recsys_urm_from_double_csc((int64_t)matrix->nrow, (int64_t)matrix->ncol,
                                      matrix->itype == CHOLMOD_LONG ? 8 : 4, matrix->p,
                                      matrix->packed ? NULL : matrix->nz, matrix->i,
                                      matrix->xtype == CHOLMOD_REAL ? (const double *)matrix->x : NULL, options, out);
}

/** Copies a URM into a real, packed and sorted CHOLMOD matrix.
 *  @param urm The URM.
 *  @param common Started by `cholmod_start` or `cholmod_l_start`, which decides the width of the indices.
 *  @param[out] out The matrix, to be freed with `cholmod_free_sparse` or `cholmod_l_free_sparse`.
 *  @return ::RECSYS_ERROR_ARGUMENT for NULL, and ::RECSYS_ERROR_MEMORY if CHOLMOD cannot hold it. O(entries). */
static inline recsys_status recsys_urm_to_cholmod(const recsys_urm *urm, cholmod_common *common, cholmod_sparse **out)
{
    if (!urm || !common || !out)
        return recsys_adapter_error(RECSYS_ERROR_ARGUMENT, "urm, common or out is NULL");
    const int is_long = common->itype == CHOLMOD_LONG;
    cholmod_sparse *matrix = (is_long ? cholmod_l_allocate_sparse : cholmod_allocate_sparse)(
        (size_t)recsys_urm_n_users(urm), (size_t)recsys_urm_n_items(urm), (size_t)recsys_urm_n_entries(urm), 1, 1, 0,
        CHOLMOD_REAL, common);
    if (!matrix)
        return recsys_adapter_error(RECSYS_ERROR_MEMORY, "CHOLMOD cannot allocate a matrix of this size");
    const recsys_status status =
        recsys_urm_copy_double_csc(urm, is_long ? 8 : 4, matrix->p, matrix->i, (double *)matrix->x);
    if (status == RECSYS_OK)
        *out = matrix;
    else
        (is_long ? cholmod_l_free_sparse : cholmod_free_sparse)(&matrix, common);
    return status;
}

/** Builds a URM from a real CXSparse matrix, in compressed or triplet form.
 *  @param matrix The matrix, or a pattern.
 *  @param options As for recsys_urm_from_csc(); `duplicates=sum` treats repeats as `cs_dupl` does.
 *  @param[out] out The new URM.
 *  @return ::RECSYS_ERROR_ARGUMENT for NULL, and otherwise as recsys_urm_from_csc(). O(entries). */
static inline recsys_status recsys_urm_from_cs(const cs *matrix, const recsys_options *options, recsys_urm **out)
{
    if (!matrix)
        return recsys_adapter_error(RECSYS_ERROR_ARGUMENT, "matrix is NULL");
    cs *compressed = CS_TRIPLET(matrix) ? cs_compress(matrix) : NULL;
    const cs *columns = CS_TRIPLET(matrix) ? compressed : matrix;
    if (!columns)
        return recsys_adapter_error(RECSYS_ERROR_MEMORY, "CXSparse cannot compress the matrix");
    const recsys_status status = recsys_urm_from_double_csc(columns->m, columns->n, (int32_t)sizeof *columns->p,
                                                            columns->p, NULL, columns->i, columns->x, options, out);
    cs_spfree(compressed);
    return status;
}

/** Copies a URM into a compressed CXSparse matrix.
 *  @param urm The URM.
 *  @param[out] out The matrix, to be freed with `cs_spfree`.
 *  @return ::RECSYS_ERROR_LIMIT if `cs` cannot index so many entries, or ::RECSYS_ERROR_MEMORY. O(entries). */
static inline recsys_status recsys_urm_to_cs(const recsys_urm *urm, cs **out)
{
    if (!urm || !out)
        return recsys_adapter_error(RECSYS_ERROR_ARGUMENT, "urm or out is NULL");
    const CS_INT n_entries = (CS_INT)recsys_urm_n_entries(urm);
    if (n_entries != recsys_urm_n_entries(urm))
        return recsys_adapter_error(RECSYS_ERROR_LIMIT, "the URM has too many entries for cs; define CS_LONG");
    cs *matrix = cs_spalloc(recsys_urm_n_users(urm), recsys_urm_n_items(urm), n_entries, 1, 0);
    if (!matrix)
        return recsys_adapter_error(RECSYS_ERROR_MEMORY, "CXSparse cannot allocate a matrix of this size");
    const recsys_status status =
        recsys_urm_copy_double_csc(urm, (int32_t)sizeof *matrix->p, matrix->p, matrix->i, matrix->x);
    if (status == RECSYS_OK)
        *out = matrix;
    else
        cs_spfree(matrix);
    return status;
}

#ifdef __cplusplus
}
#endif
#endif
