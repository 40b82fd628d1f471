/* The adapters to and from SuiteSparse. */
#include "support/entries.h"

#include <recsys/suitesparse.h>

static const char market[] = "%%MatrixMarket matrix coordinate real general\n2 3 3\n2 1 4\n1 3 0.5\n1 1 -2\n";
static const char entries[] = "0:0=-2 0:2=0.5 1:0=4";

TEST(cholmod_reads_the_same_matrix)
{
    cholmod_common common;
    cholmod_start(&common);
    FILE *stream = fmemopen((void *)market, sizeof market - 1, "r");
    cholmod_sparse *matrix = cholmod_read_sparse(stream, &common);
    fclose(stream);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_cholmod(matrix, NULL, &urm));
    assert_entries(urm, entries);
    assert_reads(market, "", entries);

    matrix->stype = 1;
    assert_fails(recsys_urm_from_cholmod(matrix, NULL, &urm), RECSYS_ERROR_ARGUMENT, "stype");
    cholmod_free_sparse(&matrix, &common);
    cholmod_finish(&common);
}

TEST(cholmod_accepts_what_it_is_given)
{
    recsys_urm *urm = urm_from_text(market, "");
    for (int is_long = 0; is_long <= 1; is_long++) {
        cholmod_common common;
        (is_long ? cholmod_l_start : cholmod_start)(&common);
        cholmod_sparse *matrix = NULL;
        recsys_urm *back = NULL;
        assert_ok(recsys_urm_to_cholmod(urm, &common, &matrix));
        assert_true((is_long ? cholmod_l_check_sparse : cholmod_check_sparse)(matrix, &common));
        assert_ok(recsys_urm_from_cholmod(matrix, NULL, &back));
        assert_entries(back, entries);
        (is_long ? cholmod_l_free_sparse : cholmod_free_sparse)(&matrix, &common);
        (is_long ? cholmod_l_finish : cholmod_finish)(&common);
    }
    recsys_urm_free(urm);
}

TEST(columns_may_have_gaps)
{
    const int32_t starts[] = {0, 2};
    const int32_t lengths[] = {1, 1};
    const int32_t users[] = {1, 99, 0};
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_double_csc(2, 2, 4, starts, lengths, users, NULL, NULL, &urm));
    assert_entries(urm, "0:1=1 1:0=1");
    assert_fails(recsys_urm_from_double_csc(2, 1, 4, starts, NULL, users, NULL, NULL, &urm), RECSYS_ERROR_ARGUMENT,
                 "users[1] is 99");
    assert_fails(recsys_urm_from_double_csc(2, 1, 4, starts, lengths, users, (double[]){1e39}, NULL, &urm),
                 RECSYS_ERROR_DATA, "values[0]");
}

TEST(cs_goes_both_ways)
{
    cs *triplets = cs_spalloc(2, 3, 1, 1, 1);
    assert_true(cs_entry(triplets, 1, 0, 4) && cs_entry(triplets, 0, 2, 0.5) && cs_entry(triplets, 0, 0, -2));
    recsys_urm *urm = NULL;
    cs *compressed = NULL;
    assert_ok(recsys_urm_from_cs(triplets, NULL, &urm));
    assert_ok(recsys_urm_to_cs(urm, &compressed));
    assert_entries(urm, entries);

    double product[2] = {0};
    assert_true(cs_gaxpy(compressed, (double[]){1, 10, 100}, product));
    assert_true(product[0] == 48 && product[1] == 4);
    cs_spfree(triplets);
    cs_spfree(compressed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cholmod_reads_the_same_matrix),
        cmocka_unit_test(cholmod_accepts_what_it_is_given),
        cmocka_unit_test(columns_may_have_gaps),
        cmocka_unit_test(cs_goes_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
