/* Fits with a catalogue, and the calls on their models, survive the failure of each of their allocations. */
#include "hardening/survives.h"
#include "support/entries.h"

static recsys_catalogue *catalogue_from(const char *text)
{
    recsys_catalogue *catalogue = NULL;
    bytes_to_file(text, (int64_t)strlen(text), "items.csv");
    assert_ok(recsys_catalogue_read("items.csv", NULL, &catalogue));
    return catalogue;
}

TEST(item_models_with_features)
{
    recsys_urm *before = urm_from_text("user,item\nann,tea\nann,jam\nbob,jam\nbob,egg\n", "");
    recsys_urm *after = urm_from_text("user,item\nann,tea\nann,jam\nbob,jam\nbob,egg\nbob,pot\n", "");
    recsys_catalogue *catalogue = catalogue_from("item,brand\ntea,a\njam,a\negg,b\nmug,a\n");
    recsys_catalogue *more = catalogue_from("item,brand\ncup,a\n");
    recsys_options *options = NULL;
    recsys_model *model = NULL;
    assert_ok(recsys_options_parse("model=slim threads=1", &options));
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    assert_ok(recsys_fit(before, options, &model));
    assert_ok(recsys_model_save(model, "model"));

    SURVIVES(recsys_fit(before, options, &out.model));
    SURVIVES(recsys_model_load("model", NULL, &out.model));
    SURVIVES(recsys_model_update(model, before, after, NULL, &out.model));
    SURVIVES(recsys_model_add_items(model, more, NULL, &out.model));

    recsys_model_free(model);
    recsys_options_free(options);
    recsys_catalogue_free(more);
    recsys_catalogue_free(catalogue);
    recsys_urm_free(after);
    recsys_urm_free(before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(item_models_with_features)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
