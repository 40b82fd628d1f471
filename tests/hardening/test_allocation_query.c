/* Recency, trends, query handles and rules from a catalogue survive the failure of each of their allocations. */
#include "hardening/survives.h"

static const char *const users[] = {"ann", "ann", "bob", "ann", "bob", "cy", "cy"};
static const char *const items[] = {"tea", "jam", "jam", "tea", "oil", "oil", "rye"};
static const float values[] = {1, 90, 1, 1, 2, 1, 1};
static const double times[] = {1, 1, 2, 3, 4, 5, 6};

static recsys_query *query;

/* Gives the query's list as the result, and then takes its rules away. */
static recsys_status listed(recsys_status status)
{
    assert_ok(recsys_query_recommend(query, 4, NULL, out.plain.indices, out.plain.floats, out.plain.counts));
    assert_ok(recsys_query_set_boosts(query, 0, NULL, NULL));
    assert_ok(recsys_query_set_cap(query, 0, NULL, 0));
    return status;
}

static recsys_status freed(recsys_status status)
{
    recsys_query_free(query);
    query = NULL;
    return status;
}

/* So that the next attempt has to match the catalogue again. */
static recsys_status remade(recsys_status status, const recsys_predictor *predictor, recsys_filter **filter)
{
    const failure_mode mode = allocator.mode;
    allocator.mode = FAIL_NONE;
    recsys_filter_free(*filter);
    assert_ok(recsys_filter_for_items(predictor, filter));
    allocator.mode = mode;
    return status;
}

static void check_rules(const recsys_predictor *predictor, const recsys_catalogue *catalogue)
{
    const int32_t groups[] = {0, 0, 1, 1};
    SURVIVES(freed(recsys_query_create(predictor, &query)));
    assert_ok(recsys_query_create(predictor, &query));
    SURVIVES(recsys_query_set_history(query, 0, 1, groups + 2, NULL, times));
    SURVIVES(recsys_query_recommend(query, 4, NULL, out.plain.indices, out.plain.floats, out.plain.counts));
    SURVIVES(recsys_query_explain(query, 3, 4, out.plain.indices, out.plain.floats, out.plain.counts,
                                  out.plain.more_floats));
    SURVIVES(listed(recsys_query_set_boosts(query, 1, &(int32_t){3}, values + 1)));
    SURVIVES(listed(recsys_query_set_cap(query, 4, groups, 1)));
    SURVIVES(listed(recsys_query_boost_by(query, catalogue, "margin")));
    SURVIVES(listed(recsys_query_cap_by(query, catalogue, "brand", 1)));
    freed(RECSYS_OK);

    recsys_filter *filter = NULL;
    SURVIVES(recsys_filter_for_items(predictor, &out.filter));
    assert_ok(recsys_filter_for_items(predictor, &filter));
    SURVIVES(recsys_filter_unite(filter, filter));
    SURVIVES(remade(recsys_filter_allow_value(filter, catalogue, "brand", "acme"), predictor, &filter));
    SURVIVES(remade(recsys_filter_allow_range(filter, catalogue, "margin", 1, 2), predictor, &filter));
    recsys_filter_free(filter);
}

TEST(queries)
{
    static const char text[] = "item,brand,margin\ntea,acme,2\njam,acme,1.5\nrye,mill,3\n";
    const char *const timing = "recency=2 recency_half_life=9 trend=1";
    recsys_urm *log = NULL;
    recsys_catalogue *catalogue = NULL;
    bytes_to_file(text, sizeof text - 1, "items.csv");
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    assert_ok(recsys_urm_from_ids(7, users, items, values, times, NULL, &log));
    for (int32_t k = 0; k < 2; k++) {
        const recsys_options *fit =
            with("%s threads=1 %s", k ? "model=knn" : "model=mf factors=2 max_iterations=1", timing);
        const recsys_options *recount = with("trend_half_life=2"), *plain = with("trend=0");
        recsys_model *model = NULL;
        recsys_predictor *predictor = NULL;
        SURVIVES(recsys_fit(log, fit, &out.model));
        assert_ok(recsys_fit(log, fit, &model));
        assert_ok(recsys_model_save(model, "model"));
        SURVIVES(recsys_predictor_open("model", log, recount, &out.predictor));
        assert_ok(recsys_predictor_from_model(model, log, NULL, &predictor));
        SURVIVES(recsys_predictor_refresh_trend(predictor, log, &out.predictor));
        recsys_predictor_free(predictor);
        assert_ok(recsys_predictor_from_model(model, log, plain, &predictor));
        check_rules(predictor, catalogue);
        recsys_predictor_free(predictor);
        recsys_model_free(model);
    }
    recsys_catalogue_free(catalogue);
    recsys_urm_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(queries)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
