/* The calls on catalogues survive the failure of each of their allocations. */
#include "catalogue/catalogue.h"
#include "hardening/survives.h"
#include "support/entries.h"

static recsys_catalogue *catalogue;

/* Frees the catalogue that a call made, keeping its size for the comparison. */
static recsys_status freed(recsys_status status)
{
    out.plain.counts[0] = recsys_catalogue_n_items(catalogue);
    recsys_catalogue_free(catalogue);
    catalogue = NULL;
    return status;
}

static recsys_status join_with_features(const recsys_urm *urm)
{
    recsys_urm *joined = NULL;
    rs_features features;
    RS_TRY(rs_catalogue_join(catalogue, urm, &joined));
    const recsys_status status = rs_catalogue_features(catalogue, rs_urm_items(joined), NULL, &features);
    if (status == RECSYS_OK)
        rs_csr_copy_out(&features.matrix, out.plain.offsets, out.plain.indices, NULL);
    rs_features_free(&features);
    recsys_urm_free(joined);
    return status;
}

TEST(catalogues)
{
    const char *text = "item,title,tags,price\ntea,Green tea,hot|drink,4\nnew,Red mug,hot,2.5\n";
    bytes_to_file(text, (int64_t)strlen(text), "items.csv");
    SURVIVES(freed(recsys_catalogue_read("items.csv", NULL, &catalogue)));

    recsys_urm *urm = urm_from_text("user,item\nann,tea\nbob,jam\n", "");
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    SURVIVES(recsys_options_set_catalogue(fresh.options, catalogue));
    SURVIVES(join_with_features(urm));
    recsys_catalogue_free(catalogue);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(catalogues)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
