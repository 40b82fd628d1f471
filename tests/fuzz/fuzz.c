#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOP = 3, ROOM = 1 << 20 };

static char saved[ROOM];

void fail(const char *condition)
{
    fprintf(stderr, "not true: %s\nlast error: %s\n", condition, recsys_last_error());
    abort();
}

char *text_from(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    return memcpy(text, data, size);
}

void exercise_urm(recsys_urm *urm)
{
    int64_t size = 0;
    recsys_urm *loaded = NULL;
    if (urm && recsys_urm_save_buffer(urm, NULL, ROOM, saved, &size) == RECSYS_OK) {
        REQUIRE(recsys_urm_load_buffer(saved, size, NULL, &loaded) == RECSYS_OK);
        const char *id = recsys_urm_item_id(urm, 0);
        REQUIRE(!id || recsys_urm_item_index(loaded, id) == 0);
    }
    recsys_urm_free(loaded);
    recsys_urm_free(urm);
}

static void require_in_range(const recsys_predictor *predictor, recsys_status status, const int32_t *items,
                             const int32_t *count)
{
    for (int32_t k = 0; status == RECSYS_OK && k < *count; k++)
        REQUIRE(k < TOP && items[k] >= 0 && items[k] < recsys_predictor_n_items(predictor));
}

static void query(recsys_predictor *predictor)
{
    const int32_t history[] = {0, recsys_predictor_n_items(predictor) - 1};
    int32_t items[TOP], count = 0;
    float scores[TOP], remainder = 0;
    recsys_status status = recsys_recommend_for_history(predictor, 2, history, NULL, TOP, NULL, items, scores, &count);
    require_in_range(predictor, status, items, &count);
    status = recsys_similar_items(predictor, 0, TOP, NULL, items, scores, &count);
    require_in_range(predictor, status, items, &count);
    status = recsys_explain(predictor, -1, 2, history, NULL, 1, TOP, items, scores, &count, &remainder);
    require_in_range(predictor, status, items, &count);
    recsys_predict(predictor, 1, history, history, scores);
    recsys_predictor_free(predictor);
}

void exercise_slim(recsys_slim *model)
{
    int64_t size = 0;
    recsys_slim *loaded = NULL;
    recsys_predictor *predictor = NULL;
    if (model && recsys_slim_save_buffer(model, NULL, ROOM, saved, &size) == RECSYS_OK)
        REQUIRE(recsys_slim_load_buffer(saved, size, NULL, &loaded) == RECSYS_OK);
    if (model && recsys_predictor_from_slim(model, NULL, NULL, &predictor) == RECSYS_OK)
        query(predictor);
    recsys_slim_free(loaded);
    recsys_slim_free(model);
}

void exercise_mf(recsys_mf *model)
{
    int64_t size = 0;
    recsys_mf *loaded = NULL;
    recsys_predictor *predictor = NULL;
    if (model && recsys_mf_save_buffer(model, NULL, ROOM, saved, &size) == RECSYS_OK)
        REQUIRE(recsys_mf_load_buffer(saved, size, NULL, &loaded) == RECSYS_OK);
    if (model && recsys_predictor_from_mf(model, NULL, NULL, &predictor) == RECSYS_OK)
        query(predictor);
    recsys_mf_free(loaded);
    recsys_mf_free(model);
}
