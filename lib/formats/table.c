/* Reads a delimited file a window at a time. The window's pieces are parsed in parallel, and then merged in order, so
 * ids are numbered by first appearance whatever the threads do. */
#include "core/parallel.h"
#include "formats/piece.h"

#include <inttypes.h>

enum { MAX_PIECES = 64, MIN_PIECE = 1 << 16 };

typedef struct {
    rs_reader *reader;
    rs_layout layout;
    rs_piece pieces[MAX_PIECES];
    rs_date_evidence dates;
    int32_t *new_indices; /* of a piece's new ids */
    int64_t capacity;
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

static recsys_status parse_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    table *file = context;
    return rs_piece_parse(&file->pieces[task], file->reader, &file->layout);
}

/* Adds a piece's new ids to the table, and copies its indices with theirs filled in. */
static recsys_status merge_ids(table *file, rs_ids *ids, const rs_new_ids *new_ids, const int32_t *indices,
                               int64_t count, int32_t *merged)
{
    char buffer[RS_MAX_ID_LENGTH + 1];
    RS_TRY(rs_reserve(&file->new_indices, &file->capacity, new_ids->count, sizeof *file->new_indices));
    for (int64_t k = 0; k < new_ids->count; k++)
        RS_TRY(rs_ids_add(ids, rs_field_text(new_ids->fields[k], buffer), &file->new_indices[k]));
    memcpy(merged, indices, (size_t)count * sizeof *merged);
    for (int64_t k = 0; new_ids->count > 0 && k < count; k++)
        if (indices[k] < 0)
            merged[k] = file->new_indices[-1 - indices[k]];
    return RECSYS_OK;
}

static recsys_status merge_dates(rs_date_evidence *all, const rs_date_evidence *own, int64_t first_line,
                                 int64_t first_entry)
{
    for (rs_date_order order = 0; order < RS_N_ORDERS; order++)
        if (!all->lines[order] && own->lines[order])
            all->lines[order] = first_line + own->lines[order] - 1;
    for (int64_t k = 0; k < own->n_swaps && !all->lines[RS_MONTH_FIRST]; k++)
        RS_TRY(rs_date_evidence_add(all, (rs_swap){first_entry + own->swaps[k].entry, own->swaps[k].days}));
    return RECSYS_OK;
}

static recsys_status merge_piece(table *file, const rs_piece *piece)
{
    rs_reader *reader = file->reader;
    rs_triplets *all = &reader->triplets;
    const rs_triplets *own = &piece->entries;
    RS_TRY(rs_triplets_reserve(all, own->count));
    RS_TRY(merge_ids(file, reader->urm->user_ids, &piece->new_ids[RS_USER], own->rows, own->count,
                     all->rows + all->count));
    RS_TRY(merge_ids(file, reader->urm->item_ids, &piece->new_ids[RS_ITEM], own->columns, own->count,
                     all->columns + all->count));
    RS_TRY(merge_dates(&file->dates, &piece->dates, reader->input.line, all->count));
    if (all->has_values)
        memcpy(all->values + all->count, own->values, (size_t)own->count * sizeof *all->values);
    if (all->has_times)
        memcpy(all->times + all->count, own->times, (size_t)own->count * sizeof *all->times);
    all->count += own->count;
    reader->urm->n_skipped += piece->n_skipped;
    reader->input.next = piece->stop;
    reader->input.line += piece->n_lines;
    return RECSYS_OK;
}

static recsys_status read_window(table *file)
{
    rs_input *input = &file->reader->input;
    const int32_t n_pieces = cut_window(file);
    RS_TRY(rs_parallel_for(file->reader->settings.build.run.threads, n_pieces, parse_task, file));
    for (rs_piece *piece = file->pieces; piece < file->pieces + n_pieces; piece++) {
        if (piece->start != input->next) { /* the guess was wrong */
            piece->start = input->next;
            RS_TRY(rs_piece_parse(piece, file->reader, &file->layout));
        }
        RS_TRY(merge_piece(file, piece));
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
        RS_TRY(rs_input_refill(&reader->input));
        RS_TRY(read_window(file));
    }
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
    rs_free(file.new_indices);
    return status;
}
