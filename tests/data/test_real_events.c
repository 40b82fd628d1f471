/* Real logs with times. */
#include <recsys/recsys.h>

#include "support/real_data.h"

#include <math.h>
#include <stdlib.h>

TEST(a_split_by_time_leaves_the_past_of_repeat_purchases)
{
    recsys_urm *orders = NULL, *train = NULL, *test = NULL, *past = NULL;
    assert_ok(recsys_urm_read(real_data_path("online-retail/orders.csv.gz"), NULL, &orders));
    assert_int_equal(recsys_urm_n_events(orders), 406829);
    assert_ok(recsys_urm_split(orders, with("method=time cutoff=1317427200"), &train, &test));
    assert_ok(recsys_urm_keep_period(orders, -INFINITY, 1317427200, &past));
    assert_int_equal(recsys_urm_n_entries(train), 189576);
    assert_int_equal(recsys_urm_n_entries(past), 189576);
    assert_int_equal(recsys_urm_n_events(train) + recsys_urm_n_events(test), 406829);
    recsys_urm_free(orders);
    recsys_urm_free(train);
    recsys_urm_free(test);
    recsys_urm_free(past);
}

TEST(a_half_life_of_minutes_over_months_zeroes_nothing)
{
    recsys_urm *clicks = NULL, *decayed = NULL;
    assert_ok(recsys_urm_read(real_data_path("sessions/train.csv"), NULL, &clicks));
    assert_ok(recsys_urm_decay(clicks, 300, &decayed));
    float *values = malloc((size_t)recsys_urm_n_entries(decayed) * sizeof *values);
    assert_ok(recsys_urm_copy_csr(decayed, NULL, NULL, values));
    for (int64_t k = 0; k < recsys_urm_n_entries(decayed); k++)
        assert_true(values[k] >= 0x1p-40F);
    free(values);
    recsys_urm_free(clicks);
    recsys_urm_free(decayed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_by_time_leaves_the_past_of_repeat_purchases),
        cmocka_unit_test(a_half_life_of_minutes_over_months_zeroes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
