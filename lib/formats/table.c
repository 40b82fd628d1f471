/* Reads a delimited file a window at a time. The window's pieces are parsed in parallel, and then entered in order, so
 * ids are numbered by first appearance whatever the threads do. */
#include "core/parallel.h"
#include "formats/piece.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_PIECES = 64, MIN_PIECE = 1 << 15, MAX_GROWTH = 256 };

typedef struct {
    rs_reader *reader;
    rs_layout layout;
    rs_piece pieces[MAX_PIECES];
    rs_date_evidence dates;
    int32_t n_pieces; /* in this window */
    int32_t n_used;   /* in any window so far */
} table;

/* Cuts at line ends, guessing that they are not inside quotes. Returns the number of pieces. */
static int32_t cut_window(table *file)
{
    const rs_input *input = &file->reader->input;
    const int64_t size = rs_max(MIN_PIECE, rs_blocks(input->end - input->next, MAX_PIECES));
    int32_t count = 0;
    for (const char *start = input->next; start < input->end; start = file->pieces[count++].limit) {
        file->pieces[count].start = start;
        file->pieces[count].limit =
            input->end - start > size ? rs_past_line_end(rs_line_end(start + size)) : input->end;
    }
    return count;
}

/* The copy left from the last window is done here, so that its page faults overlap with parsing. */
static recsys_status parse_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    table *file = context;
    rs_piece_unload(&file->pieces[task], &file->reader->triplets);
    return task < file->n_pieces ? rs_piece_parse(&file->pieces[task], file->reader, &file->layout) : RECSYS_OK;
}

static recsys_status run_tasks(table *file, int32_t n_pieces)
{
    file->n_pieces = n_pieces;
    file->n_used = (int32_t)rs_max(file->n_used, n_pieces);
    return rs_parallel_for(file->reader->settings.build.run.threads, file->n_used, parse_task, file);
}

static recsys_status merge_dates(rs_date_evidence *all, const rs_date_evidence *own, int64_t first_line,
                                 int64_t first_entry)
{
    for (rs_date_order order = 0; order < RS_N_ORDERS; order++)
        if (!all->lines[order] && own->lines[order])
            all->lines[order] = first_line + own->lines[order] - 1;
    all->firsts |= own->firsts;
    all->lasts |= own->lasts;
    for (int64_t k = 0; k < own->n_swaps && !all->lines[RS_MONTH_FIRST]; k++)
        RS_TRY(rs_date_evidence_add(all, (rs_swap){first_entry + own->swaps[k].entry, own->swaps[k].days}));
    return RECSYS_OK;
}

static recsys_status read_window(table *file)
{
    rs_input *input = &file->reader->input;
    RS_TRY(run_tasks(file, cut_window(file)));
    for (rs_piece *piece = file->pieces; piece < file->pieces + file->n_pieces; piece++) {
        if (piece->start != input->next) { /* the guess was wrong */
            piece->start = input->next;
            RS_TRY(rs_piece_parse(piece, file->reader, &file->layout));
        }
        RS_TRY(merge_dates(&file->dates, &piece->dates, input->line, file->reader->triplets.count));
        RS_TRY(rs_piece_enter(piece, file->reader));
        if (piece->verdict == RS_ROW_CUT)
            break;
        if (piece->verdict != RS_ROW_ENTRY)
            return rs_row_fail(input, &file->layout, input->next, input->line);
    }
    return RECSYS_OK;
}

/* One date such as 31/01/2024, anywhere in the file, settles them all. */
static recsys_status settle_dates(const rs_date_evidence *dates, double *times)
{
    const int64_t *lines = dates->lines;
    if (__builtin_popcount(dates->lasts) > __builtin_popcount(dates->firsts)) /* more years than days */
        return rs_fail(RECSYS_ERROR_FORMAT, "the dates have years of two digits, which could come first or last; set "
                                            "date_order to year_first, day_first or month_first");
    if (lines[RS_DAY_FIRST] && lines[RS_MONTH_FIRST])
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "the date on line %" PRId64 " has the day first, but that on line %" PRId64
                       " the month; set date_order",
                       lines[RS_DAY_FIRST], lines[RS_MONTH_FIRST]);
    if (lines[RS_EITHER_FIRST] && !lines[RS_DAY_FIRST] && !lines[RS_MONTH_FIRST])
        return rs_fail(RECSYS_ERROR_FORMAT,
                       "line %" PRId64 ": the date could have the day or the month first, and no "
                       "other shows which; set date_order=day_first or date_order=month_first",
                       lines[RS_EITHER_FIRST]);
    for (int64_t k = 0; lines[RS_DAY_FIRST] && k < dates->n_swaps; k++)
        times[dates->swaps[k].entry] += (double)dates->swaps[k].days * RS_DAY;
    return RECSYS_OK;
}

/* Makes room for the rows that the rest of the file promises, so that the arrays seldom move. */
static recsys_status reserve_ahead(rs_reader *reader)
{
    rs_triplets *entries = &reader->triplets;
    const double growth = fmin(1 / rs_input_share_read(&reader->input), MAX_GROWTH);
    if ((double)entries->count * fmin(growth, 2) <= (double)entries->capacity)
        return RECSYS_OK;
    return rs_triplets_reserve(entries, (int64_t)((double)entries->count * (1.1 * growth - 1)));
}

static recsys_status read_rows(table *file)
{
    rs_reader *reader = file->reader;
    RS_TRY(rs_layout_find(&reader->input, &reader->settings, &file->layout));
    RS_TRY(rs_ids_new(&reader->urm->user_ids));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    reader->triplets.has_values = file->layout.columns[RS_VALUE] >= 0;
    reader->triplets.has_times = file->layout.columns[RS_TIME] >= 0;
    RS_TRY(read_window(file));
    while (!reader->input.is_last) {
        RS_TRY(reserve_ahead(reader));
        RS_TRY(rs_input_refill(&reader->input));
        RS_TRY(read_window(file));
    }
    RS_TRY(run_tasks(file, 0));
    return settle_dates(&file->dates, reader->triplets.times);
}

recsys_status rs_read_table(rs_reader *reader)
{
    table file = {.reader = reader};
    const recsys_status status = read_rows(&file);
    for (int32_t k = 0; k < MAX_PIECES; k++)
        rs_piece_free(&file.pieces[k]);
    rs_free(file.layout.header);
    rs_free(file.dates.swaps);
    return status;
}
