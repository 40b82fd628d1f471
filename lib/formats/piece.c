#include "formats/piece.h"

enum { BATCH = 128 };

/* The ids of the latest entries, which wait to be looked up together. A run of one user is looked up once. */
typedef struct {
    rs_id_query users[BATCH], items[BATCH];
    int32_t runs[BATCH]; /* each entry's place in `users` */
    int32_t n_users, count;
} batch;

recsys_status rs_date_evidence_add(rs_date_evidence *dates, rs_swap swap)
{
    RS_TRY(rs_reserve(&dates->swaps, &dates->capacity, dates->n_swaps + 1, sizeof *dates->swaps));
    dates->swaps[dates->n_swaps++] = swap;
    return RECSYS_OK;
}

/* A raw field is not yet its id, so it counts as new, and is decoded when it is added. */
static recsys_status number_ids(const rs_ids *known, const rs_id_query *queries, int32_t count, rs_new_ids *new_ids,
                                int32_t *indices)
{
    rs_ids_answer(known, count, queries, indices);
    for (int32_t k = 0; k < count; k++) {
        if (indices[k] >= 0 && !rs_field_is_raw(queries[k].id))
            continue;
        if (new_ids->count == 0 || !rs_spans_equal(queries[k].id, new_ids->ids[new_ids->count - 1].field)) {
            RS_TRY(rs_reserve(&new_ids->ids, &new_ids->capacity, new_ids->count + 1, sizeof *new_ids->ids));
            new_ids->ids[new_ids->count++].field = queries[k].id;
        }
        indices[k] = (int32_t)-new_ids->count;
    }
    return RECSYS_OK;
}

static recsys_status flush(rs_piece *piece, const recsys_urm *urm, batch *waiting)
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

static recsys_status note_date(rs_piece *piece, const rs_date *date, int64_t entry)
{
    if (!piece->dates.lines[date->shows])
        piece->dates.lines[date->shows] = piece->n_lines + 1;
    piece->dates.firsts |= date->firsts;
    piece->dates.lasts |= date->lasts;
    if (date->shows != RS_EITHER_FIRST)
        return RECSYS_OK;
    return rs_date_evidence_add(&piece->dates, (rs_swap){entry, date->swap_days});
}

static inline recsys_status add_row(rs_piece *piece, const recsys_urm *urm, const rs_row *row, batch *waiting)
{
    rs_triplets *entries = &piece->entries;
    const int64_t entry = entries->count + waiting->count;
    if (entries->has_values)
        entries->values[entry] = row->value;
    if (entries->has_times)
        entries->times[entry] = row->time.seconds;
    if (row->time.shows != RS_ORDER_UNKNOWN || row->time.firsts)
        RS_TRY(note_date(piece, &row->time, entry));
    if (waiting->n_users == 0 || !rs_id_repeats(&waiting->users[waiting->n_users - 1], row->ids[RS_USER]))
        rs_ids_ask(urm->user_ids, row->ids[RS_USER], &waiting->users[waiting->n_users++]);
    waiting->runs[waiting->count] = waiting->n_users - 1;
    rs_ids_ask(urm->item_ids, row->ids[RS_ITEM], &waiting->items[waiting->count]);
    return ++waiting->count == BATCH ? flush(piece, urm, waiting) : RECSYS_OK;
}

static recsys_status reset(rs_piece *piece, const rs_triplets *model)
{
    piece->stop = piece->start;
    piece->n_lines = piece->n_skipped = 0;
    piece->verdict = RS_ROW_ENTRY;
    piece->new_ids[RS_USER].count = piece->new_ids[RS_ITEM].count = 0;
    piece->dates = (rs_date_evidence){.swaps = piece->dates.swaps, .capacity = piece->dates.capacity};
    piece->entries.count = 0;
    piece->entries.has_values = model->has_values;
    piece->entries.has_times = model->has_times;
    return rs_triplets_reserve(&piece->entries, BATCH);
}

static recsys_status parse(rs_piece *piece, const rs_reader *reader, const rs_layout *layout)
{
    RS_TRY(reset(piece, &reader->triplets));
    rs_record record;
    rs_row row = {0};
    batch waiting;
    waiting.n_users = waiting.count = 0;
    while (piece->stop < piece->limit) {
        const rs_verdict verdict = rs_row_read(&reader->input, layout, piece->stop, &record, &row);
        if (verdict == RS_ROW_ENTRY) {
            RS_TRY(add_row(piece, reader->urm, &row, &waiting));
        } else if (verdict >= RS_ROW_UNCLOSED && verdict <= RS_ROW_BAD_FIELD && reader->settings.skip_bad_rows) {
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

recsys_status rs_piece_parse(rs_piece *piece, const rs_reader *reader, const rs_layout *layout)
{
    rs_piece own = *piece; /* neighbouring pieces share cache lines */
    const recsys_status status = parse(&own, reader, layout);
    *piece = own;
    return status;
}

static recsys_status add_ids(rs_new_ids *new_ids, rs_ids *ids)
{
    char buffer[RS_MAX_ID_LENGTH + 1];
    for (int64_t k = 0; k < new_ids->count; k++)
        RS_TRY(rs_ids_add(ids, rs_field_text(new_ids->ids[k].field, buffer), &new_ids->ids[k].index));
    return RECSYS_OK;
}

recsys_status rs_piece_enter(rs_piece *piece, rs_reader *reader)
{
    RS_TRY(add_ids(&piece->new_ids[RS_USER], reader->urm->user_ids));
    RS_TRY(add_ids(&piece->new_ids[RS_ITEM], reader->urm->item_ids));
    RS_TRY(rs_triplets_reserve(&reader->triplets, piece->entries.count));
    piece->place = reader->triplets.count;
    reader->triplets.count += piece->entries.count;
    piece->is_entered = true;
    reader->urm->n_skipped += piece->n_skipped;
    reader->input.next = piece->stop;
    reader->input.line += piece->n_lines;
    return RECSYS_OK;
}

static void copy_indices(const int32_t *indices, int64_t count, const rs_new_ids *new_ids, int32_t *target)
{
    for (int64_t k = 0; k < count; k++)
        target[k] = indices[k] >= 0 ? indices[k] : new_ids->ids[-1 - indices[k]].index;
}

void rs_piece_unload(rs_piece *piece, const rs_triplets *all)
{
    if (!piece->is_entered)
        return;
    const rs_triplets *own = &piece->entries;
    copy_indices(own->rows, own->count, &piece->new_ids[RS_USER], all->rows + piece->place);
    copy_indices(own->columns, own->count, &piece->new_ids[RS_ITEM], all->columns + piece->place);
    if (all->has_values)
        memcpy(all->values + piece->place, own->values, (size_t)own->count * sizeof *all->values);
    if (all->has_times)
        memcpy(all->times + piece->place, own->times, (size_t)own->count * sizeof *all->times);
    piece->is_entered = false;
}

void rs_piece_free(rs_piece *piece)
{
    rs_triplets_free(&piece->entries);
    rs_free(piece->new_ids[RS_USER].ids);
    rs_free(piece->new_ids[RS_ITEM].ids);
    rs_free(piece->dates.swaps);
}
