/* Lists as CSV. */
#include <recsys/lists.h>

#include "formats/numbers.h"
#include "formats/record.h"
#include "predict/batches.h"
#include "store/replace.h"

#include <math.h>

typedef struct {
    bool escape_formulas;
    rs_run run;
    rs_batches *batches;
} writer;

static const rs_option rows[] = {
    {"escape_formulas", RS_BOOLEAN, offsetof(writer, escape_formulas), "true", RS_ESCAPE_HELP},
};
static const recsys_option_table table = {"writing lists", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_write_lists_options(void)
{
    return &table;
}

static void write_list(FILE *stream, const writer *output, int64_t list)
{
    const rs_batches *batch = output->batches;
    char line[RS_LINE_SIZE];
    char *after_subject = rs_put_id(line, batch->subject_axis.ids, batch->subjects[list], output->escape_formulas);
    *after_subject++ = ',';
    for (int32_t rank = 0; rank < batch->counts[list]; rank++) {
        char *at = rs_print_number(after_subject, rank + 1, false);
        *at++ = ',';
        at = rs_put_id(at, batch->item_axis.ids, batch->items[list * batch->n + rank], output->escape_formulas);
        *at++ = ',';
        at = rs_print_number(at, batch->scores[list * batch->n + rank], true);
        *at++ = '\n';
        fwrite_unlocked(line, 1, (size_t)(at - line), stream);
    }
}

static recsys_status write_batches(FILE *stream, const void *context)
{
    const writer *output = context;
    rs_batches *batches = output->batches;
    rs_watch watch = {&output->run, batches->n_subjects};
    fputs(batches->kind == RS_RECOMMENDATIONS ? "user,rank,item,score\n" : "item,rank,similar,score\n", stream);
    do {
        RS_TRY(rs_watch_report(&watch, batches->n_done, NAN));
        RS_TRY(rs_batches_next(batches));
        for (int32_t list = 0; list < batches->n_lists; list++)
            write_list(stream, output, list);
    } while (batches->n_lists > 0 && !ferror(stream));
    return RECSYS_OK;
}

static recsys_status write_lists(recsys_predictor *predictor, rs_list_kind kind, int32_t n_subjects,
                                 const int32_t *subjects, int32_t n, const recsys_filter *filter, const char *path,
                                 const recsys_options *options)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(predictor);
    RS_TRY(rs_check_text_path(path));
    rs_batches batches = {0};
    writer output = {.batches = &batches};
    RS_TRY(rs_options_read(options, &table, &output));
    RS_TRY(rs_run_prepare(&output.run, options));
    recsys_status status = rs_batches_open(&batches, predictor, kind, n_subjects, subjects, n, filter);
    if (status == RECSYS_OK)
        status = rs_replace_file(path, write_batches, &output);
    rs_batches_close(&batches);
    return status;
}

recsys_status recsys_write_recommendations(recsys_predictor *predictor, int32_t n_users, const int32_t *users,
                                           int32_t n, const recsys_filter *filter, const char *path,
                                           const recsys_options *options)
{
    return write_lists(predictor, RS_RECOMMENDATIONS, n_users, users, n, filter, path, options);
}

recsys_status recsys_write_similar_items(recsys_predictor *predictor, int32_t n_items, const int32_t *items, int32_t n,
                                         const recsys_filter *filter, const char *path, const recsys_options *options)
{
    return write_lists(predictor, RS_SIMILAR_ITEMS, n_items, items, n, filter, path, options);
}
