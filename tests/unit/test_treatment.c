/* Choosing and applying a treatment of values. */
#include "core/random.h"
#include "support/entries.h"
#include "urm/treatment.h"

enum { N_VALUES = 5000 };

typedef float (*sampler)(double unit);

static float stars(double unit)
{
    return (float)ceil(5 * sqrt(unit));
}

static float half_stars_with_zeros(double unit)
{
    return unit < 0.6 ? 0 : (float)ceil(25 * (unit - 0.6)) / 2;
}

static float clicks(double unit)
{
    return unit < 0.9 ? 1 : 2;
}

static float hours(double unit)
{
    return (float)(0.1 / pow(1 - unit, 3));
}

static float decayed(double unit)
{
    return (float)exp2(-60 * unit);
}

static rs_treatment settled(rs_treatment treatment, const recsys_urm *urm)
{
    assert_ok(rs_treatment_settle(&treatment, urm));
    return treatment;
}

/* Of one user's sampled values, of which the first `n_wild` are 1,000 times too large. */
static rs_treatment chosen_for(sampler sample, int64_t seed, int32_t n_wild)
{
    static int32_t items[N_VALUES];
    static float values[N_VALUES];
    rs_random random = rs_random_stream(seed, 0);
    for (int32_t k = 0; k < N_VALUES; k++) {
        items[k] = k;
        values[k] = sample(rs_random_unit(&random)) * (k < n_wild ? 1000.0F : 1.0F);
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_csr(1, N_VALUES, (int64_t[]){0, N_VALUES}, items, values, NULL, &urm));
    const rs_treatment treatment = settled((rs_treatment){RS_VALUES_AUTO, NAN, NAN}, urm);
    recsys_urm_free(urm);
    return treatment;
}

TEST(a_few_wild_values_do_not_change_the_choice)
{
    for (int64_t seed = 0; seed < 10; seed++)
        for (int32_t n_wild = 0; n_wild <= N_VALUES / 1000; n_wild += 5) {
            assert_int_equal(chosen_for(clicks, seed, n_wild).values, RS_VALUES_BINARY);
            assert_int_equal(chosen_for(hours, seed, n_wild).values, RS_VALUES_BINARY);
            assert_near(chosen_for(stars, seed, n_wild).value_cap, 5, 0);
            assert_near(chosen_for(half_stars_with_zeros, seed, n_wild).value_cap, 5, 0);
            assert_near(chosen_for(decayed, seed, n_wild).value_cap, 1.4, 0.6);
        }
}

static const char *treated_entries(const char *text, rs_treatment treatment)
{
    recsys_urm *urm = urm_from_text(text, ""), *treated = NULL;
    treatment = settled(treatment, urm);
    assert_ok(rs_urm_treat(urm, &treatment, &treated));
    recsys_urm_free(urm);
    return entries_taking(treated);
}

TEST(signs_stay_and_zeros_go)
{
    static const char text[] = "user,item,value\na,x,1\na,y,-30\nb,x,0\nb,y,700";
    assert_string_equal(treated_entries(text, (rs_treatment){RS_VALUES_RAW}), "a:x=1 a:y=-30 b:x=0 b:y=700");
    assert_string_equal(treated_entries(text, (rs_treatment){RS_VALUES_BINARY}), "a:x=1 a:y=-1 b:y=1");
    assert_string_equal(treated_entries(text, (rs_treatment){RS_VALUES_AUTO, .value_cap = 4}), "a:x=1 a:y=-4 b:y=4");
    assert_near(rs_treat(&(rs_treatment){RS_VALUES_LOG, .value_scale = 2}, -6), -log(4), 1e-6);
}

TEST(ones_take_no_memory_and_stars_no_copy)
{
    recsys_urm *urm = urm_from_text("user,item,value\na,x,2\na,y,4\nb,x,5", ""), *treated = NULL;
    assert_ok(rs_urm_treat(urm, &(rs_treatment){RS_VALUES_BINARY}, &treated));
    assert_null(treated->ratings.values);
    recsys_urm_free(treated);
    const rs_treatment automatic = settled((rs_treatment){RS_VALUES_AUTO}, urm);
    assert_ok(rs_urm_treat(urm, &automatic, &treated));
    assert_ptr_equal(treated, urm);
    assert_fails(rs_treatment_settle(&(rs_treatment){RS_VALUES_BINARY, .value_cap = 2}, urm), RECSYS_ERROR_OPTION,
                 "value_cap");
    recsys_urm_free(treated);
    recsys_urm_free(urm);
}

static const char *automatic_entries(recsys_urm *urm)
{
    const rs_treatment treatment = settled((rs_treatment){RS_VALUES_AUTO}, urm);
    recsys_urm *treated = NULL;
    assert_ok(rs_urm_treat(urm, &treatment, &treated));
    recsys_urm_free(urm);
    return entries_taking(treated);
}

TEST(weights_and_decay_survive)
{
    recsys_urm *hours = urm_from_text("user,item,value,time\na,x,900,0\na,y,1,10\nb,x,3,20\nb,y,1,20", "");
    recsys_urm *weighted = NULL;
    assert_ok(recsys_urm_decay(hours, 10, &weighted));
    assert_string_equal(automatic_entries(weighted), "a:x=0.25@0 a:y=0.5@10 b:x=1@20 b:y=1@20");
    assert_ok(recsys_urm_weight(hours, with("scheme=tfidf"), &weighted));
    assert_string_equal(automatic_entries(weighted), "a:x=3@0 a:y=1@10 b:x=3@20 b:y=1@20");
    recsys_urm_free(hours);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_wild_values_do_not_change_the_choice),
        cmocka_unit_test(weights_and_decay_survive),
        cmocka_unit_test(signs_stay_and_zeros_go),
        cmocka_unit_test(ones_take_no_memory_and_stars_no_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
