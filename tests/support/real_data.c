#include "support/real_data.h"

#include "core/memory.h"
#include "support/check.h"
#include "support/item_models.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The rows of a file of whole numbers, for the two layouts that are no ratings file. */
typedef struct {
    int32_t *cells;
    int64_t n_rows, width;
} number_table;

typedef enum { FIFTH_ROWS, OTHER_ROWS, FIRST_ITEM, LATER_ITEMS } table_part;

const char *real_data_path(const char *name)
{
    static char path[4096];
    const char *folder = getenv("RECSYS_DATA");
    if (!folder || *folder == '\0')
        skip();
    assert_in_range(snprintf(path, sizeof path, "%s/%s", folder, name), 1, sizeof path - 1);
    return path;
}

static recsys_urm *read_file(const char *folder, const char *file, const char *options)
{
    char name[256];
    assert_in_range(snprintf(name, sizeof name, "%s/%s", folder, file), 1, sizeof name - 1);
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_read(real_data_path(name), with("%s", options), &urm));
    return urm;
}

static number_table read_numbers(const char *name, int64_t width)
{
    FILE *file = fopen(real_data_path(name), "r");
    assert_non_null(file);
    number_table table = {.width = width};
    int64_t capacity = 0;
    for (char line[1024]; fgets(line, sizeof line, file); table.n_rows++) {
        assert_ok(rs_reserve(&table.cells, &capacity, (table.n_rows + 1) * width, sizeof *table.cells));
        char *next = line;
        for (int64_t k = 0; k < width; k++)
            table.cells[table.n_rows * width + k] = (int32_t)strtol(next + strspn(next, "(,)"), &next, 10);
    }
    assert_int_equal(fclose(file), 0);
    return table;
}

/* Rows are `user item rating` for the first two parts, and `user item item ...` for the others. */
static recsys_urm *urm_of_part(const number_table *table, table_part part)
{
    typedef char id_text[12];
    const bool has_ratings = part == FIFTH_ROWS || part == OTHER_ROWS;
    const int64_t first = part == LATER_ITEMS ? 2 : 1, end = part == LATER_ITEMS ? table->width : 2;
    const int64_t room = table->n_rows * (end - first);
    enum { N_IDS = 10000 };
    id_text *ids = rs_alloc(N_IDS, sizeof *ids);
    const char **users = rs_alloc(room, sizeof *users), **items = rs_alloc(room, sizeof *items);
    float *values = rs_alloc(room, sizeof *values);
    for (int number = 0; number < N_IDS; number++)
        assert_true(snprintf(ids[number], sizeof *ids, "%d", number) > 0);

    int64_t n = 0;
    for (int64_t row = 0; row < table->n_rows; row++) {
        const int32_t *cells = table->cells + row * table->width;
        if (has_ratings && (row % 5 == 0) != (part == FIFTH_ROWS))
            continue;
        for (int64_t k = first; k < end; k++, n++) {
            assert_true(cells[0] < N_IDS && cells[k] < N_IDS);
            users[n] = ids[cells[0]];
            items[n] = ids[cells[k]];
            values[n] = has_ratings ? (float)cells[2] : 1;
        }
    }
    recsys_urm *urm = NULL;
    assert_ok(recsys_urm_from_ids(n, users, items, values, NULL, NULL, &urm));
    rs_free(ids);
    rs_free(users);
    rs_free(items);
    rs_free(values);
    return urm;
}

static real_split load_ml_1m(void)
{
    const number_table table = read_numbers("ml-1m/ratings.tsv", 3);
    const real_split split = {urm_of_part(&table, OTHER_ROWS), urm_of_part(&table, FIFTH_ROWS)};
    rs_free(table.cells);
    return split;
}

static real_split load_ncf(void)
{
    const number_table table = read_numbers("ml-1m-ncf/test.negative", 101);
    real_split split = {NULL, urm_of_part(&table, FIRST_ITEM), urm_of_part(&table, LATER_ITEMS)};
    rs_free(table.cells);
    recsys_urm *ratings = read_file("ml-1m-ncf", "train.tsv", "");
    assert_ok(recsys_urm_binarize(ratings, 0, &split.train));
    recsys_urm_free(ratings);
    return split;
}

real_split load_split(const char *name)
{
    if (strcmp(name, "ml-1m") == 0)
        return load_ml_1m();
    if (strcmp(name, "ml-1m-ncf") == 0)
        return load_ncf();
    if (strcmp(name, "ml-100k") == 0)
        return (real_split){read_file(name, "u1.base", ""), read_file(name, "u1.test", "")};
    if (strcmp(name, "ml-1m-ganmf") == 0)
        return (real_split){read_file(name, "train.tsv", ""), read_file(name, "test.tsv", "")};
    return (real_split){read_file(name, "train.txt", "format=adjacency"),
                        read_file(name, "test.txt", "format=adjacency")};
}

void free_split(real_split *split)
{
    recsys_urm_free(split->train);
    recsys_urm_free(split->test);
    recsys_urm_free(split->candidates);
}

recsys_evaluation *evaluate_on(recsys_predictor *predictor, const real_split *split)
{
    recsys_evaluation *evaluation = NULL;
    if (split->candidates)
        assert_ok(recsys_evaluate_candidates(predictor, split->test, split->candidates, NULL, NULL, &evaluation));
    else
        assert_ok(recsys_evaluate(predictor, split->test, NULL, NULL, &evaluation));
    return evaluation;
}

recsys_evaluation *evaluate_item_model(const real_split *split, const recsys_options *options)
{
    recsys_slim *model = fit_item_model(split->train, options);
    assert_int_equal(recsys_slim_n_unconverged(model), 0);
    recsys_predictor *predictor = NULL;
    assert_ok(recsys_predictor_from_slim(model, split->train, with("threads=0"), &predictor));
    recsys_evaluation *evaluation = evaluate_on(predictor, split);
    recsys_predictor_free(predictor);
    recsys_slim_free(model);
    return evaluation;
}

double score_on(recsys_predictor *predictor, const real_split *split, const char *metric)
{
    recsys_evaluation *evaluation = NULL;
    if (strcmp(metric, "rmse") == 0 || strcmp(metric, "mae") == 0)
        assert_ok(recsys_evaluate_ratings(predictor, split->test, NULL, &evaluation));
    else
        evaluation = evaluate_on(predictor, split);
    const double value = metric_of(evaluation, metric);
    recsys_evaluation_free(evaluation);
    return value;
}
