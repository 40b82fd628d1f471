/* Reads a delimited file a window at a time. The window's pieces are parsed in parallel, and then entered in order, so
 * ids are numbered by first appearance whatever the threads do. */
#include "core/parallel.h"
#include "formats/row.h"

#include <math.h>

enum { MAX_PIECES = 64, MIN_PIECE = 1 << 15, MAX_GROWTH = 256, BATCH = 128 };

typedef struct {
    rs_span field;
    int32_t index; /* once the piece is entered */
} new_id;

/* The ids that were not in the table, in order. An entry refers to number k as -1 - k. */
typedef struct {
    new_id *ids;
    int64_t count, capacity;
} new_id_list;

/* A stretch of the window, for one thread. Lines and entries count from its start. */
typedef struct {
    const char *start, *limit; /* it takes the records that start between these */
    const char *stop;          /* where the next record starts */
    int64_t n_lines;           /* before `stop` */
    rs_verdict verdict;        /* why it stopped early, or RS_ROW_ENTRY */
    int64_t n_skipped;
    rs_triplets entries;
    new_id_list new_ids[2];
    rs_date_evidence dates;
    bool is_entered; /* its entries wait to be copied to `place` among the file's */
    int64_t place;
} text_piece;

typedef struct {
    rs_reader *reader;
    rs_layout layout;
    text_piece pieces[MAX_PIECES];
    rs_date_evidence dates;
    int32_t n_pieces; /* in this window */
    int32_t n_used;   /* in any window so far */
} table;

/* The ids of the latest entries, which wait to be looked up together. A run of one user is looked up once. */
typedef struct {
    rs_id_query users[BATCH], items[BATCH];
    int32_t runs[BATCH]; /* each entry's place in `users` */
    int32_t n_users, count;
} batch;

/* A raw field is not yet its id, so it counts as new, and is decoded when it is added. */
static recsys_status number_ids(const rs_ids *known, const rs_id_query *queries, int32_t count, new_id_list *new_ids,
                                int32_t *indices)
{
    rs_ids_answer(known, count, queries, indices);
    for (int32_t k = 0; k < count; k++) {
        if (indices[k] >= 0 && !rs_field_is_raw(queries[k].id, '"'))
            continue;
        if (new_ids->count == 0 || !rs_spans_equal(queries[k].id, new_ids->ids[new_ids->count - 1].field)) {
            RS_TRY(rs_reserve(&new_ids->ids, &new_ids->capacity, new_ids->count + 1, sizeof *new_ids->ids));
            new_ids->ids[new_ids->count++].field = queries[k].id;
        }
        indices[k] = (int32_t)-new_ids->count;
    }
    return RECSYS_OK;
}

static recsys_status flush(text_piece *piece, const recsys_urm *urm, batch *waiting)
{
    rs_triplets *entries = &piece->entries;
    int32_t users[BATCH];
    RS_TRY(number_ids(urm->user_ids, waiting->users, waiting->n_users, &piece->new_ids[RS_USER], users));
    RS_TRY(number_ids(urm->item_ids, waiting->items, waiting->count, &piece->new_ids[RS_ITEM],
                      entries->columns + entries->count));
    for (int32_t k = 0; k < waiting->count; k++)
        entries->rows[entries->count + k] = users[waiting->runs[k]];
    entries->count += waiting->count;
    waiting->n_users = waiting->count = 0;
    return rs_triplets_reserve(entries, BATCH);
}

static inline recsys_status add_row(text_piece *piece, const recsys_urm *urm, const rs_row *row, batch *waiting)
{
    rs_triplets *entries = &piece->entries;
    const int64_t entry = entries->count + waiting->count;
    if (entries->has_values)
        entries->values[entry] = row->value;
    if (entries->has_times)
        entries->times[entry] = row->time.seconds;
    RS_TRY(rs_note_date(&piece->dates, &row->time, piece->n_lines + 1, entry));
    if (waiting->n_users == 0 || !rs_id_repeats(&waiting->users[waiting->n_users - 1], row->ids[RS_USER]))
        rs_ids_ask(urm->user_ids, row->ids[RS_USER], &waiting->users[waiting->n_users++]);
    waiting->runs[waiting->count] = waiting->n_users - 1;
    rs_ids_ask(urm->item_ids, row->ids[RS_ITEM], &waiting->items[waiting->count]);
    return ++waiting->count == BATCH ? flush(piece, urm, waiting) : RECSYS_OK;
}

/* Fails only for want of memory. The id tables are only read meanwhile. */
static recsys_status parse_piece(text_piece *piece, const rs_reader *reader, const rs_layout *layout)
{
    piece->stop = piece->start;
    piece->n_lines = piece->n_skipped = piece->entries.count = 0;
    piece->verdict = RS_ROW_ENTRY;
    piece->new_ids[RS_USER].count = piece->new_ids[RS_ITEM].count = 0;
    piece->dates = (rs_date_evidence){.swaps = piece->dates.swaps, .capacity = piece->dates.capacity};
    piece->entries.has_values = reader->triplets.has_values;
    piece->entries.has_times = reader->triplets.has_times;
    RS_TRY(rs_triplets_reserve(&piece->entries, BATCH));
    rs_record record;
    rs_row row = {0};
    batch waiting;
    waiting.n_users = waiting.count = 0;
    while (piece->stop < piece->limit) {
        const rs_verdict verdict = rs_row_read(&reader->input, layout, piece->stop, &record, &row);
        if (verdict == RS_ROW_ENTRY) {
            RS_TRY(add_row(piece, reader->urm, &row, &waiting));
        } else if (rs_is_bad_row(verdict) && reader->settings.skip_bad_rows) {
            piece->n_skipped++;
        } else if (verdict != RS_ROW_IGNORED) {
            piece->verdict = verdict;
            break;
        }
        piece->stop = record.next;
        piece->n_lines += record.n_lines;
    }
    return flush(piece, reader->urm, &waiting);
}

/* Numbers the new ids, sets aside room for the entries, and moves the reader past the piece. */
static recsys_status enter_piece(text_piece *piece, rs_reader *reader)
{
    char buffer[RS_MAX_ID_LENGTH + 1];
    rs_ids *const ids[] = {reader->urm->user_ids, reader->urm->item_ids};
    for (rs_role role = RS_USER; role <= RS_ITEM; role++) {
        new_id *id = piece->new_ids[role].ids;
        for (int64_t k = 0; k < piece->new_ids[role].count; k++)
            RS_TRY(rs_ids_add(ids[role], rs_field_text(id[k].field, reader->input.quote, buffer), &id[k].index));
    }
    RS_TRY(rs_triplets_reserve(&reader->triplets, piece->entries.count));
    piece->place = reader->triplets.count;
    reader->triplets.count += piece->entries.count;
    piece->is_entered = true;
    reader->urm->n_skipped += piece->n_skipped;
    reader->input.next = piece->stop;
    reader->input.line += piece->n_lines;
    return RECSYS_OK;
}

/* Copies the entries to their room, if any wait. Any number of pieces may do so at once. */
static void unload_piece(text_piece *piece, const rs_triplets *all)
{
    if (!piece->is_entered)
        return;
    const rs_triplets *own = &piece->entries;
    const new_id *users = piece->new_ids[RS_USER].ids;
    const new_id *items = piece->new_ids[RS_ITEM].ids;
    for (int64_t k = 0, to = piece->place; k < own->count; k++, to++) {
        all->rows[to] = own->rows[k] >= 0 ? own->rows[k] : users[-1 - own->rows[k]].index;
        all->columns[to] = own->columns[k] >= 0 ? own->columns[k] : items[-1 - own->columns[k]].index;
    }
    if (all->has_values)
        memcpy(all->values + piece->place, own->values, (size_t)own->count * sizeof *all->values);
    if (all->has_times)
        memcpy(all->times + piece->place, own->times, (size_t)own->count * sizeof *all->times);
    piece->is_entered = false;
}

/* The copy left from the last window is done here, so that its page faults overlap with parsing. */
static recsys_status parse_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    table *file = context;
    text_piece own = file->pieces[task]; /* neighbouring pieces share cache lines */
    unload_piece(&own, &file->reader->triplets);
    const recsys_status status = task < file->n_pieces ? parse_piece(&own, file->reader, &file->layout) : RECSYS_OK;
    file->pieces[task] = own;
    return status;
}

static recsys_status run_tasks(table *file, int32_t n_pieces)
{
    file->n_pieces = n_pieces;
    file->n_used = (int32_t)rs_max(file->n_used, n_pieces);
    return rs_parallel_for(file->reader->settings.build.run.threads, file->n_used, parse_task, file);
}

/* Cuts the window at line ends, guessing that they are not inside quotes. */
static recsys_status read_window(table *file)
{
    rs_input *input = &file->reader->input;
    const int64_t size = rs_max(MIN_PIECE, rs_blocks(input->end - input->next, MAX_PIECES));
    int32_t count = 0;
    for (const char *start = input->next; start < input->end; start = file->pieces[count++].limit) {
        file->pieces[count].start = start;
        file->pieces[count].limit =
            input->end - start > size ? rs_past_line_end(rs_line_end(start + size)) : input->end;
    }
    RS_TRY(run_tasks(file, count));
    for (text_piece *piece = file->pieces; piece < file->pieces + file->n_pieces; piece++) {
        if (piece->start != input->next) { /* the guess was wrong */
            piece->start = input->next;
            RS_TRY(parse_piece(piece, file->reader, &file->layout));
        }
        RS_TRY(rs_merge_dates(&file->dates, &piece->dates, input->line, file->reader->triplets.count));
        RS_TRY(enter_piece(piece, file->reader));
        if (piece->verdict == RS_ROW_CUT)
            break;
        if (piece->verdict != RS_ROW_ENTRY)
            return rs_row_fail(input, &file->layout, input->next, input->line);
    }
    return RECSYS_OK;
}

/* Makes room for the rows that the rest of the file promises, so that the arrays seldom move. */
static recsys_status reserve_ahead(rs_reader *reader)
{
    rs_triplets *entries = &reader->triplets;
    const double growth = fmin(fmax((double)reader->input.file_size / (double)reader->input.n_read, 1), MAX_GROWTH);
    if ((double)entries->count * fmin(growth, 2) <= (double)entries->capacity)
        return RECSYS_OK;
    return rs_triplets_reserve(entries, (int64_t)((double)entries->count * (1.1 * growth - 1)));
}

static recsys_status read_rows(table *file)
{
    rs_reader *reader = file->reader;
    RS_TRY(rs_layout_find(reader, rs_find_columns, &file->layout));
    RS_TRY(rs_ids_new(&reader->urm->user_ids));
    RS_TRY(rs_ids_new(&reader->urm->item_ids));
    reader->triplets.has_values = file->layout.columns[RS_VALUE] >= 0 || reader->settings.event_weights;
    reader->triplets.has_times = file->layout.columns[RS_TIME] >= 0;
    RS_TRY(read_window(file));
    while (!reader->input.is_last) {
        RS_TRY(reserve_ahead(reader));
        RS_TRY(rs_input_refill(&reader->input));
        RS_TRY(read_window(file));
    }
    RS_TRY(run_tasks(file, 0));
    return rs_settle_dates(&file->dates, reader->triplets.times, &reader->settings.date_order);
}

recsys_status rs_read_table(rs_reader *reader)
{
    table file = {.reader = reader};
    const recsys_status status = read_rows(&file);
    for (text_piece *piece = file.pieces; piece < file.pieces + MAX_PIECES; piece++) {
        rs_triplets_free(&piece->entries);
        rs_free(piece->new_ids[RS_USER].ids);
        rs_free(piece->new_ids[RS_ITEM].ids);
        rs_free(piece->dates.swaps);
    }
    rs_free(file.layout.header);
    rs_free(file.dates.swaps);
    return status;
}
