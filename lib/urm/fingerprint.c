#include "urm/fingerprint.h"

#include "core/cpu.h"
#include "kernels/scan.h"

uint64_t rs_fingerprint_array(uint64_t hash, const void *array, int64_t count, size_t size)
{
    return rs_scan_kernels_for(rs_best_simd())->hash(array, array ? count * (int64_t)size : 0, hash);
}

uint64_t rs_fingerprint_axis(uint64_t hash, rs_axis axis)
{
    const rs_span ids = axis.ids ? rs_ids_bytes(axis.ids) : (rs_span){0};
    return rs_fingerprint_array(hash + (uint64_t)axis.count, ids.bytes, (int64_t)ids.length, 1);
}

uint64_t rs_fingerprint_csr(uint64_t hash, const rs_csr *matrix)
{
    hash = rs_fingerprint_array(hash, matrix->offsets, (int64_t)matrix->n_rows + 1, sizeof *matrix->offsets);
    hash = rs_fingerprint_array(hash, matrix->columns, rs_csr_n_entries(matrix), sizeof *matrix->columns);
    return rs_fingerprint_array(hash, matrix->values, rs_csr_n_entries(matrix), sizeof *matrix->values);
}
