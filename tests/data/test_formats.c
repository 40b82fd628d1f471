/* Public files, as their makers and spreadsheets saved them. */
#include "core/numbers.h"
#include "support/real_data.h"
#include "urm/urm.h"

static const struct {
    const char *name, *options;
    int32_t n_users, n_items;
    int64_t n_entries;
    double sum;
    int32_t has_times, n_skipped;
} files[] = {
    {"formats/ml-100k.inter", "", 943, 1682, 100000, 352986, 1},
    {"formats/ml-1m-sample.ratings.dat", "", 331, 3077, 50440, 180912, 1},
    {"formats/ml-train.mtx", "", 943, 1682, 80000, 282268},
    {"formats/lastfm.user_artist.dat", "", 1892, 17632, 92834, 69183975},
    {"formats/real_matrix.tr.txt", "", 1525, 177, 5000, 17883.7},
    {"formats/bx-crlf-comma.csv", "", 5184, 43299, 60110, 203699},
    {"formats/bx-semicolon-quoted.csv", "", 4287, 29248, 39268, 114500},
    {"formats/bx-mac-cr-excel.csv", "skip_bad_rows=true", 727, 8520, 9000, 15618, 0, 5},
    {"formats/ml100k-train.csr", "format=csr", 934, 1683, 98222, 98222},
    {"formats/ml100k.cluto", "format=cluto", 943, 1682, 100000, 352986},
    {"online-retail/orders.csv.gz", "", 4372, 3684, 267615, 4906888, 1},
    {"ml-latest-small/ratings.csv", "", 671, 9066, 100004, 354375, 1},
    {"gowalla/train.txt", "format=adjacency", 29858, 40981, 810128, 810128},
};

TEST(each_file_gives_its_known_matrix)
{
    for (int32_t k = 0; k < RS_COUNT(files); k++) {
        recsys_urm *urm = NULL;
        assert_ok(recsys_urm_read(real_data_path(files[k].name), with("%s", files[k].options), &urm));
        assert_int_equal(recsys_urm_n_users(urm), files[k].n_users);
        assert_int_equal(recsys_urm_n_items(urm), files[k].n_items);
        assert_int_equal(recsys_urm_n_entries(urm), files[k].n_entries);
        assert_int_equal(recsys_urm_has_times(urm), files[k].has_times);
        assert_int_equal(recsys_urm_n_skipped(urm), files[k].n_skipped);
        double sum = 0;
        for (int64_t entry = 0; entry < files[k].n_entries; entry++)
            sum += rs_csr_value(&urm->ratings, entry);
        assert_near(sum, files[k].sum, 0.01);
        recsys_urm_free(urm);
    }
}

TEST(files_that_need_an_option_say_so)
{
    static const char *const refusals[][2] = {
        {"formats/bx-mac-cr-excel.csv", "line 438648"},
        {"formats/ml100k-train.csr", "format="},
        {"formats/ml100k.cluto", "format="},
        {"gowalla/train.txt", "format=adjacency"},
        {"ml-latest-small/movies.csv", "user_column"},
    };
    for (int32_t k = 0; k < RS_COUNT(refusals); k++) {
        recsys_urm *urm = NULL;
        assert_fails(recsys_urm_read(real_data_path(refusals[k][0]), NULL, &urm), RECSYS_ERROR_FORMAT, refusals[k][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_gives_its_known_matrix),
        cmocka_unit_test(files_that_need_an_option_say_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
