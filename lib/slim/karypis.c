/* The text models of Karypis's SLIM: S by rows, in the layout that recsys_urm_read calls csr, and a map of ids. */
#include "core/text.h"
#include "formats/input.h"
#include "formats/numbers.h"
#include "slim/slim.h"
#include "store/replace.h"
#include "store/system_error.h"

#include <recsys/store.h>

static recsys_status read_rows(const char *path, recsys_urm **out)
{
    recsys_options *options = NULL;
    RS_TRY(recsys_options_parse("format=csr duplicates=error", &options));
    const recsys_status status = recsys_urm_read(path, options, out);
    recsys_options_free(options);
    return status;
}

static recsys_status make_model(const rs_csr *rows, recsys_slim **out)
{
    if (rows->n_columns > rows->n_rows)
        return rs_fail(RECSYS_ERROR_FORMAT, "it has a weight for item %d, but lines for only %d items",
                       rows->n_columns - 1, rows->n_rows);
    return recsys_slim_from_weights(rows->n_rows, rows->offsets, rows->columns, rows->values, NULL, out);
}

static recsys_status read_weights(const char *path, recsys_slim **out)
{
    recsys_urm *rows = NULL;
    RS_TRY(read_rows(path, &rows));
    recsys_status status = rs_urm_spell_out_values(rows);
    if (status == RECSYS_OK)
        status = rs_in_file(path, make_model(&rows->ratings, out));
    recsys_urm_free(rows);
    return status;
}

static recsys_status add_ids(rs_input *input, recsys_model *model)
{
    RS_TRY(rs_ids_new(&model->item_ids));
    for (;;) {
        rs_span line;
        RS_TRY(rs_input_line(input, &line));
        const int32_t count = rs_ids_count(model->item_ids);
        if (!line.bytes && count == model->n_items)
            return RECSYS_OK;
        if (!line.bytes)
            return rs_fail(RECSYS_ERROR_FORMAT, "it has %d ids, but the model has %d items", count, model->n_items);
        if (line.length == 0 && count >= model->n_items)
            continue;
        const recsys_status status = rs_ids_add_new(model->item_ids, line);
        if (status != RECSYS_OK)
            return rs_fail(status, "line %d: %s", count + 1, recsys_last_error());
    }
}

static recsys_status read_map(const char *path, recsys_model *model)
{
    const rs_run run = {.threads = 1};
    rs_input input = {0};
    recsys_status status = rs_input_open(&input, path, NULL, &run);
    if (status == RECSYS_OK)
        status = add_ids(&input, model);
    rs_input_close(&input);
    return rs_in_file(path, status);
}

recsys_status recsys_slim_import_karypis(const char *path, const char *map_path, recsys_slim **out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    recsys_slim *model = NULL;
    RS_TRY(read_weights(path, &model));
    return rs_model_finish(model, map_path ? read_map(map_path, &model->base) : RECSYS_OK, out);
}

static void write_weights(FILE *stream, const rs_csr *weights)
{
    for (int32_t row = 0; row < weights->n_rows && !ferror(stream); row++) {
        for (int64_t k = weights->offsets[row]; k < weights->offsets[row + 1]; k++) {
            char pair[2 * RS_NUMBER_SIZE + 2] = " ";
            char *end = rs_print_number(pair + 1, weights->columns[k], false);
            *end++ = ' ';
            end = rs_print_number(end, weights->values[k], true);
            fwrite_unlocked(pair, 1, (size_t)(end - pair), stream);
        }
        fputc('\n', stream);
    }
}

static recsys_status write_map(FILE *stream, const void *context)
{
    const recsys_model *model = context;
    for (int32_t item = 0; item < model->n_items; item++)
        if (model->item_ids)
            fprintf(stream, "%s\n", rs_ids_name(model->item_ids, item));
        else
            fprintf(stream, "%d\n", item);
    return RECSYS_OK;
}

typedef struct {
    const recsys_slim *model;
    const char *map_path;
} export_job;

/* The map is replaced while the weights wait in their temporary file, so that a failed write changes neither. */
static recsys_status write_both(FILE *stream, const void *context)
{
    const export_job *job = context;
    write_weights(stream, &job->model->weights);
    if (!job->map_path || fflush(stream) != 0 || ferror(stream))
        return RECSYS_OK;
    return rs_replace_file(job->map_path, write_map, &job->model->base);
}

recsys_status recsys_slim_export_karypis(const recsys_slim *model, const char *path, const char *map_path)
{
    RS_REQUIRE(model);
    RS_REQUIRE(path);
    RS_TRY(rs_model_require_whole(&model->base, "an export"));
    if (map_path && strcmp(path, map_path) == 0)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "path and map_path are both %s", path);
    return rs_replace_file(path, write_both, &(export_job){model, map_path});
}
