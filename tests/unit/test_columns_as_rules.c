/* Filters, caps and boosts from a catalogue. */
#include "support/entries.h"
#include "support/saved.h"
#include "support/top_ten.h"

#include <recsys/recsys.h>

#include <math.h>
#include <stdio.h>

static recsys_catalogue *catalogue;
static recsys_predictor *predictor;

/* By popularity: tea, jam, oil, rye, gin, which the catalogue lacks. */
static int set_up(void **state)
{
    static const char text[] = "sku,brand,tags,price,margin,cost\n"
                               "new,acme,drink,1,1,1\nrye,mill,food,3.5,10,0\noil,,food|fuel,12,,1\n"
                               "jam,acme,food,4,1,1\ntea,acme,drink,,0.1,1\n";
    const int status = enter_scratch_folder(state);
    bytes_to_file(text, sizeof text - 1, "items.csv");
    assert_ok(recsys_catalogue_read("items.csv", with("item_column=sku"), &catalogue));
    recsys_urm *sales = urm_from_text("a,tea\na,jam\na,oil\na,rye\na,gin\nb,tea\nb,jam\nb,oil\nc,tea\nc,jam", "");
    predictor = fit_and_serve(sales, with("model=popular"), NULL);
    recsys_urm_free(sales);
    return status;
}

static int tear_down(void **state)
{
    recsys_catalogue_free(catalogue);
    recsys_predictor_free(predictor);
    return leave_scratch_folder(state);
}

/* The result lasts until the next call. */
static const char *listed(recsys_predictor *by, const recsys_filter *filter)
{
    static char text[64];
    int32_t items[5], count = 0, length = 0;
    assert_ok(recsys_recommend_for_history(by, 0, NULL, NULL, 5, filter, items, NULL, &count));
    text[0] = '\0';
    for (int32_t k = 0; k < count; k++)
        length +=
            snprintf(text + length, sizeof text - length, k > 0 ? " %s" : "%s", recsys_predictor_item_id(by, items[k]));
    return text;
}

TEST(filters_take_values_and_ranges_and_unite)
{
    recsys_filter *food = NULL, *other = NULL;
    assert_ok(recsys_filter_for_items(predictor, &food));
    assert_ok(recsys_filter_for_items(predictor, &other));
    assert_ok(recsys_filter_allow_value(food, catalogue, "tags", "food"));
    assert_string_equal(listed(predictor, food), "jam oil rye");
    assert_ok(recsys_filter_allow_range(food, catalogue, "Price", 4, INFINITY));
    assert_string_equal(listed(predictor, food), "jam oil");
    assert_ok(recsys_filter_allow_value(other, catalogue, "brand", "acme"));
    assert_ok(recsys_filter_unite(food, other));
    assert_string_equal(listed(predictor, food), "tea jam oil");
    assert_ok(recsys_filter_reset(other));
    assert_ok(recsys_filter_allow_range(other, catalogue, "price", -INFINITY, 4));

    assert_fails(recsys_filter_allow_value(other, catalogue, "brand", "Acme"), RECSYS_ERROR_DATA, "such as \"acme\"");
    assert_fails(recsys_filter_allow_value(other, catalogue, "colour", "red"), RECSYS_ERROR_ARGUMENT, "\"brand\"");
    assert_fails(recsys_filter_allow_range(other, catalogue, "brand", 0, 1), RECSYS_ERROR_ARGUMENT, "numbers");
    assert_fails(recsys_filter_allow_range(other, catalogue, "price", 2, NAN), RECSYS_ERROR_ARGUMENT, "not a range");
    assert_string_equal(listed(predictor, other), "jam rye");
    recsys_filter_free(other);
    assert_ok(recsys_filter_create(5, &other));
    assert_fails(recsys_filter_allow_value(other, catalogue, "tags", "food"), RECSYS_ERROR_ARGUMENT,
                 "recsys_filter_for_items");
    recsys_filter_free(food);
    recsys_filter_free(other);
}

TEST(caps_and_boosts_take_one_value_an_item)
{
    recsys_query *query = NULL, *copy = NULL;
    assert_ok(recsys_query_create(predictor, &query));
    assert_ok(recsys_query_cap_by(query, catalogue, "brand", 1));
    assert_string_equal(listed(recsys_query_predictor(query), NULL), "tea oil rye gin");
    assert_ok(recsys_query_boost_by(query, catalogue, "margin"));
    assert_fails(recsys_query_cap_by(query, catalogue, "tags", 1), RECSYS_ERROR_DATA, "item \"oil\" has 2 values");
    assert_fails(recsys_query_boost_by(query, catalogue, "cost"), RECSYS_ERROR_DATA, "item \"rye\" has \"0\"");
    assert_ok(recsys_query_create(recsys_query_predictor(query), &copy));
    recsys_query_free(query);
    assert_string_equal(listed(recsys_query_predictor(copy), NULL), "rye jam oil gin");
    assert_string_equal(listed(predictor, NULL), "tea jam oil rye gin");
    recsys_query_free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_take_values_and_ranges_and_unite),
        cmocka_unit_test(caps_and_boosts_take_one_value_an_item),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
