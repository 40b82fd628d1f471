#include "formats/piece.h"

enum { BATCH = 256 };

/* The ids of the latest entries, which wait to be looked up together. */
typedef struct {
    rs_span fields[2][BATCH];
    int32_t count;
} batch;

recsys_status rs_date_evidence_add(rs_date_evidence *dates, rs_swap swap)
{
    RS_TRY(rs_reserve(&dates->swaps, &dates->capacity, dates->n_swaps + 1, sizeof *dates->swaps));
    dates->swaps[dates->n_swaps++] = swap;
    return RECSYS_OK;
}

/* A raw field is not yet its id, so it counts as new, and is decoded when it is added. */
static recsys_status number_ids(const rs_ids *known, const rs_span *fields, int32_t count, rs_new_ids *new_ids,
                                int32_t *indices)
{
    rs_ids_find_spans(known, count, fields, indices);
    for (int32_t k = 0; k < count; k++) {
        if (indices[k] >= 0 && !rs_field_is_raw(fields[k]))
            continue;
        if (new_ids->count == 0 || !rs_spans_equal(fields[k], new_ids->fields[new_ids->count - 1])) {
            RS_TRY(rs_reserve(&new_ids->fields, &new_ids->capacity, new_ids->count + 1, sizeof *new_ids->fields));
            new_ids->fields[new_ids->count++] = fields[k];
        }
        indices[k] = (int32_t)-new_ids->count;
    }
    return RECSYS_OK;
}

static recsys_status flush(rs_piece *piece, const recsys_urm *urm, batch *waiting)
{
    rs_triplets *entries = &piece->entries;
    RS_TRY(number_ids(urm->user_ids, waiting->fields[RS_USER], waiting->count, &piece->new_ids[RS_USER],
                      entries->rows + entries->count));
    RS_TRY(number_ids(urm->item_ids, waiting->fields[RS_ITEM], waiting->count, &piece->new_ids[RS_ITEM],
                      entries->columns + entries->count));
    entries->count += waiting->count;
    waiting->count = 0;
    return rs_triplets_reserve(entries, BATCH);
}

static recsys_status note_date(rs_piece *piece, const rs_date *date, int64_t entry)
{
    if (!piece->dates.lines[date->shows])
        piece->dates.lines[date->shows] = piece->n_lines + 1;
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
    if (row->time.shows != RS_ORDER_UNKNOWN)
        RS_TRY(note_date(piece, &row->time, entry));
    waiting->fields[RS_USER][waiting->count] = row->ids[RS_USER];
    waiting->fields[RS_ITEM][waiting->count] = row->ids[RS_ITEM];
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
    waiting.count = 0;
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

void rs_piece_free(rs_piece *piece)
{
    rs_triplets_free(&piece->entries);
    rs_free(piece->new_ids[RS_USER].fields);
    rs_free(piece->new_ids[RS_ITEM].fields);
    rs_free(piece->dates.swaps);
}
