/* Models with a catalogue, on public data. */
#include "catalogue/catalogue.h"
#include "core/random.h"
#include "sparse/gram.h"
#include "support/item_models.h"
#include "support/real_data.h"
#include "support/saved.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *path_of(const char *folder, const char *file)
{
    char name[256];
    assert_in_range(snprintf(name, sizeof name, "%s/%s", folder, file), 1, sizeof name - 1);
    return real_data_path(name);
}

static real_split read_split(const char *folder)
{
    real_split split = {0};
    assert_ok(recsys_urm_read(path_of(folder, "train.csv"), NULL, &split.train));
    assert_ok(recsys_urm_read(path_of(folder, "test.csv"), NULL, &split.test));
    return split;
}

static recsys_catalogue *read_catalogue(const char *path)
{
    recsys_catalogue *catalogue = NULL;
    assert_ok(recsys_catalogue_read(path, NULL, &catalogue));
    return catalogue;
}

/* Each item gets the features of another. */
static recsys_catalogue *shuffled(const recsys_catalogue *catalogue)
{
    const rs_catalogue_column *column = &catalogue->columns[0];
    const int32_t n_items = column->members.n_rows;
    int32_t *others = rs_alloc(n_items, sizeof *others);
    for (int32_t item = 0; item < n_items; item++)
        others[item] = item;
    rs_random random = rs_random_stream(1, 0);
    rs_shuffle(&random, others, n_items);
    FILE *file = fopen("shuffled.csv", "w");
    assert_true(file && fputs("item,category\n", file) >= 0);
    for (int32_t item = 0; item < n_items; item++)
        for (int64_t k = column->members.offsets[item]; k < column->members.offsets[item + 1]; k++)
            assert_true(fprintf(file, "%s,%d\n", rs_ids_name(catalogue->item_ids, others[item]),
                                column->members.columns[k]) > 0);
    assert_int_equal(fclose(file), 0);
    rs_free(others);
    return read_catalogue("shuffled.csv");
}

static recsys_model *fit_with(const recsys_urm *train, const recsys_catalogue *catalogue, const char *settings)
{
    recsys_options *options = with("%s", settings);
    assert_ok(recsys_options_set_catalogue(options, catalogue));
    recsys_model *model = NULL;
    assert_ok(recsys_fit(train, options, &model));
    assert_ok(recsys_options_set_catalogue(options, NULL));
    return model;
}

static bool is_hidden(const char *id)
{
    return strtol(id, NULL, 10) % 10 == 3;
}

/* It frees the model. */
static double ndcg_taking(recsys_model *model, const real_split *split, bool lists_only_hidden)
{
    recsys_predictor *predictor = NULL;
    recsys_filter *filter = NULL;
    recsys_evaluation *evaluation = NULL;
    assert_ok(recsys_predictor_from_model(model, split->train, with("threads=0"), &predictor));
    if (lists_only_hidden)
        assert_ok(recsys_filter_for_items(predictor, &filter));
    for (int32_t item = 0; filter && item < recsys_model_n_items(model); item++)
        if (!is_hidden(recsys_model_item_id(model, item)))
            assert_ok(recsys_filter_deny(filter, 1, &item));
    assert_ok(recsys_evaluate(predictor, split->test, filter, NULL, &evaluation));
    const double ndcg = metric_of(evaluation, "ndcg@10");
    recsys_evaluation_free(evaluation);
    recsys_filter_free(filter);
    recsys_predictor_free(predictor);
    recsys_model_free(model);
    return ndcg;
}

static void check_gain(const char *folder, const char *settings, double least)
{
    real_split split = read_split(folder);
    recsys_catalogue *catalogue = read_catalogue(path_of(folder, "features.csv")), *nonsense = shuffled(catalogue);
    const double without = ndcg_taking(fit_with(split.train, NULL, settings), &split, false);
    const double with_features = ndcg_taking(fit_with(split.train, catalogue, settings), &split, false);
    const double with_nonsense = ndcg_taking(fit_with(split.train, nonsense, settings), &split, false);
    print_message("%s %s: NDCG@10 %.4f, with features %.4f, shuffled %.4f\n", folder, settings, without, with_features,
                  with_nonsense);
    assert_true(with_features >= fmax(least, without));
    assert_true(with_nonsense >= 0.99 * without);
    recsys_catalogue_free(catalogue);
    recsys_catalogue_free(nonsense);
    free_split(&split);
}

TEST(features_help_and_shuffled_ones_do_no_harm)
{
    check_gain("playlists", "model=slim", 0.1740);
    check_gain("citeulike", "model=slim", 0.2750);
    check_gain("playlists", "model=knn", 0);
    check_gain("citeulike", "model=knn", 0);
    check_gain("playlists", "model=ease solver=sparse_cholesky", 0);
}

TEST(features_help_factors)
{
    real_split split = read_split("playlists");
    recsys_catalogue *catalogue = read_catalogue(path_of("playlists", "features.csv")), *nonsense = shuffled(catalogue);
    const double without = ndcg_taking(fit_with(split.train, NULL, "model=mf"), &split, false);
    const double with_features = ndcg_taking(fit_with(split.train, catalogue, "model=mf"), &split, false);
    const double with_nonsense = ndcg_taking(fit_with(split.train, nonsense, "model=mf"), &split, false);
    print_message("playlists, factors: NDCG@10 %.4f, with features %.4f, shuffled %.4f\n", without, with_features,
                  with_nonsense);
    assert_true(with_features >= 1.15 * without && with_nonsense >= 0.93 * without);
    recsys_catalogue_free(catalogue);
    recsys_catalogue_free(nonsense);
    free_split(&split);
}

/* The entries of the hidden items, or of the others. */
static recsys_urm *part_of(const recsys_urm *all, bool hidden)
{
    uint8_t *keep = rs_alloc(rs_csr_n_entries(&all->ratings), 1);
    for (int64_t k = 0; k < rs_csr_n_entries(&all->ratings); k++)
        keep[k] = is_hidden(rs_ids_name(all->item_ids, all->ratings.columns[k])) == hidden;
    recsys_urm *part = NULL;
    assert_ok(rs_urm_select(all, keep, &part));
    rs_free(keep);
    return part;
}

/* Its values become TF-IDF, in rows of length 1. */
static void weigh_by_rarity(rs_csr *features)
{
    double *counts = rs_calloc(features->n_columns, sizeof *counts);
    features->values = rs_alloc(rs_csr_n_entries(features), sizeof *features->values);
    for (int64_t k = 0; k < rs_csr_n_entries(features); k++)
        counts[features->columns[k]]++;
    for (int32_t item = 0; item < features->n_rows; item++) {
        for (int64_t k = features->offsets[item]; k < features->offsets[item + 1]; k++)
            features->values[k] = (float)log(features->n_rows / counts[features->columns[k]]);
        const float norm = (float)sqrt(rs_gram_diagonal(features, item));
        for (int64_t k = features->offsets[item]; k < features->offsets[item + 1]; k++)
            features->values[k] /= norm;
    }
    rs_free(counts);
}

/* Each item's weight for a hidden one is the cosine of their TF-IDF features. */
static recsys_slim *cosine_model(const recsys_urm *items, const recsys_catalogue *catalogue)
{
    rs_features features;
    assert_ok(rs_catalogue_features(catalogue, rs_urm_items(items), NULL, &features));
    weigh_by_rarity(&features.matrix);
    const int32_t n_items = features.matrix.n_rows;
    rs_csr by_feature, weights;
    rs_gram_column cosines;
    assert_ok(rs_csr_transpose(&features.matrix, 1, &by_feature));
    assert_ok(rs_csr_alloc(n_items, n_items, (int64_t)n_items * n_items / 9, true, &weights));
    assert_ok(rs_gram_column_alloc(n_items, &cosines));
    bool *hidden = rs_alloc(n_items, sizeof *hidden);
    for (int32_t item = 0; item < n_items; item++)
        hidden[item] = is_hidden(rs_ids_name(items->item_ids, item));
    int64_t to = 0;
    for (int32_t item = 0; item < n_items; weights.offsets[++item] = to) {
        rs_gram_column_of(&(rs_gram){&by_feature, &features.matrix}, item, &cosines);
        for (int32_t k = 0; !hidden[item] && k < cosines.count; k++)
            if (hidden[cosines.items[k]]) {
                weights.columns[to] = cosines.items[k];
                weights.values[to++] = cosines.values[k];
            }
    }
    recsys_slim *model = NULL;
    assert_ok(recsys_slim_from_weights(n_items, weights.offsets, weights.columns, weights.values, items, &model));
    rs_free(hidden);
    rs_gram_column_free(&cosines);
    rs_csr_free(&weights);
    rs_csr_free(&by_feature);
    rs_features_free(&features);
    return model;
}

/* A tenth of the items lose all their entries, and are ranked among themselves. */
TEST(unrated_items_are_ranked_better_than_by_the_cosine_of_their_features)
{
    static const char *const folders[] = {"playlists", "citeulike"};
    for (int32_t k = 0; k < RS_COUNT(folders); k++) {
        real_split given = read_split(folders[k]);
        recsys_urm *all = NULL;
        assert_ok(recsys_urm_append(given.train, given.test, NULL, &all));
        real_split split = {part_of(all, false), part_of(all, true)};
        recsys_catalogue *catalogue = read_catalogue(path_of(folders[k], "features.csv"));
        const double ours = ndcg_taking(fit_with(split.train, catalogue, "model=slim"), &split, true);
        const double factors = ndcg_taking(fit_with(split.train, catalogue, "model=mf"), &split, true);
        const double cosine = ndcg_taking((recsys_model *)cosine_model(split.train, catalogue), &split, true);
        print_message("%s, unrated items: NDCG@10 %.4f, by factors %.4f, by the cosine %.4f\n", folders[k], ours,
                      factors, cosine);
        assert_true(ours > cosine && factors > cosine);
        recsys_catalogue_free(catalogue);
        recsys_urm_free(all);
        free_split(&given);
        free_split(&split);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_help_and_shuffled_ones_do_no_harm),
        cmocka_unit_test(features_help_factors),
        cmocka_unit_test(unrated_items_are_ranked_better_than_by_the_cosine_of_their_features),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
