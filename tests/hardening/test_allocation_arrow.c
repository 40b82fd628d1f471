/* The Arrow calls, and the streams that they give, survive the failure of each of their allocations. */
#include "hardening/survives.h"

#include "core/text.h"
#include "support/frames.h"

static recsys_catalogue *catalogue;
static struct ArrowArrayStream stream;

/* Takes the result, whichever it is, into `out`. */
static recsys_status freed(recsys_status status)
{
    const char *text = "";
    if (stream.release)
        status = read_lists(&stream, &text);
    rs_format(out.plain.bytes, ROOM, "%s %d", text, recsys_catalogue_n_items(catalogue));
    recsys_catalogue_free(catalogue);
    catalogue = NULL;
    return status;
}

TEST(arrow)
{
    const recsys_options *skipping = with("skip_bad_rows=true"), *integers = with("user_type=integer");
    frame("item:u=tea,jam;tags:+l=hot|dry,sweet;price:g=2,3", 1);
    SURVIVES(freed(recsys_catalogue_from_arrow(frame_again(), NULL, &catalogue)));
    frame("user:l=1,1,2;item:c>u=tea,jam,tea;rating:f=1,2,3;date:u=01/02/2024,31/01/2024,02/02/2024", 2);
    SURVIVES(recsys_urm_from_arrow(frame_again(), NULL, out.urm));
    SURVIVES(recsys_urm_from_arrow(frame_again(), skipping, out.urm));

    recsys_urm *urm = NULL;
    recsys_model *model = NULL;
    recsys_predictor *predictor = NULL;
    recsys_filter *filter = NULL;
    assert_ok(recsys_urm_from_arrow(frame_again(), NULL, &urm));
    assert_ok(recsys_fit(urm, with("model=knn"), &model));
    assert_ok(recsys_predictor_from_model(model, urm, with("backfill=true"), &predictor));
    assert_ok(recsys_filter_create(2, &filter));
    SURVIVES(recsys_urm_user_indices_arrow(urm, frame_type(0), frame_array(0), out.plain.indices));
    SURVIVES(recsys_urm_item_indices_arrow(urm, frame_type(1), frame_array(1), out.plain.indices));
    SURVIVES(recsys_predictor_user_indices_arrow(predictor, frame_type(0), frame_array(0), out.plain.indices));
    SURVIVES(recsys_predictor_item_indices_arrow(predictor, frame_type(1), frame_array(1), out.plain.indices));
    SURVIVES(freed(recsys_recommend_arrow(predictor, 2, (int32_t[]){1, -1}, 2, filter, integers, &stream)));
    SURVIVES(freed(recsys_similar_items_arrow(predictor, 0, NULL, 2, NULL, NULL, &stream)));
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(arrow)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
