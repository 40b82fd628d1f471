/* fSLIM on blocks, which small data reaches only directly, survives the failure of each of its allocations. */
#include "fslim/fslim.h"
#include "hardening/survives.h"
#include "support/matrices.h"

static recsys_status fit_on_blocks(const rs_csr *ratings)
{
    RS_MASK_TRAPS;
    const rs_elasticnet_problem problem = {ratings, .nonnegative = true, .tolerance = 0.01, .max_iterations = 50};
    const rs_run run = {1, RS_SIMD_BASELINE, .memory_limit = RS_AUTO};
    rs_csr weights;
    rs_elasticnet_report report;
    RS_TRY(rs_fslim_path(&problem, (rs_neighbours){{RS_COSINE, 0, 0.5}, 3, 0.5}, 1, &(rs_penalty){0.1, 5}, &run,
                         &weights, &report));
    rs_csr_copy_out(&weights, out.plain.offsets, out.plain.indices, NULL);
    rs_csr_free(&weights);
    return RECSYS_OK;
}

TEST(blocks)
{
    rs_csr ratings = random_csr(30, N_ITEMS, 0.3, VALUES_STARS, 1);
    SURVIVES(fit_on_blocks(&ratings));
    rs_csr_free(&ratings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
