/* A context fades by one factor a_t at each event t, so two events p < q of a user meet in every later x and every
 * earlier z in the same proportion. All of those add up to
 *
 *     G += v_p v_q (a_p+1 ... a_q) (ahead_q + behind_p)
 *
 * where ahead_q = w + a_q+1^2 ahead_q+1 and behind_p = backward w + a_p^2 behind_p-1. So an item's column takes one
 * short walk each way from each of its events. */
#include "sequence/contexts.h"

#include "core/numbers.h"
#include "fslim/ranked.h"

#include <math.h>

/* Keeps 0 for a user's first event. */
static const double least_fade = 1e-6;

/* Returns the end of the user's events. */
static rs_context_event *list_events(const rs_contexts *self, const rs_sequence_problem *problem, int32_t user,
                                     rs_context_event *first)
{
    const rs_csr *rows = problem->regression.ratings;
    const float weight = problem->regression.user_weights ? problem->regression.user_weights[user] : 1;
    const double step = exp2(-1 / problem->context);
    rs_context_event *end = first;
    for (int64_t k = rows->offsets[user], previous = k; k < rows->offsets[user + 1]; k++) {
        if (rs_csr_value(rows, k) == 0)
            continue;
        *end = (rs_context_event){self->ranks[rows->columns[k]], rs_csr_value(rows, k), weight};
        if (end > first) {
            const double pause =
                problem->half_life > 0 ? exp2((problem->times[previous] - problem->times[k]) / problem->half_life) : 1;
            end->fade = (float)fmax(step * pause, least_fade);
            end->behind = self->backward * weight + end->fade * end->fade * end[-1].behind;
        }
        previous = k;
        end++;
    }
    for (int64_t k = end - first - 1; k > 0; k--)
        first[k - 1].ahead = weight + first[k].fade * first[k].fade * first[k].ahead;
    return end;
}

static recsys_status index_events(rs_contexts *self, int64_t n_events, rs_watch *watch)
{
    RS_TRY(RS_CALLOC(self->offsets, self->n_items + 2LL));
    RS_TRY(RS_ALLOC(self->places, n_events));
    RS_TRY(RS_CALLOC(self->squares, self->n_items));
    int64_t *cursors = self->offsets + 1; /* each ends where the next item starts */
    for (const rs_context_event *event = self->events; event < self->events + n_events; event++) {
        cursors[event->item + 1]++;
        self->squares[event->item] += event->value * event->value * (event->ahead + event->behind);
    }
    rs_lengths_to_offsets(cursors, self->n_items);
    for (int64_t first = 0; first < n_events; first += RS_WORK_BETWEEN_REPORTS) {
        RS_TRY(rs_watch_work(watch, 0, 0));
        for (int64_t k = first; k < rs_min(n_events, first + RS_WORK_BETWEEN_REPORTS); k++)
            self->places[cursors[self->events[k].item]++] = k;
    }
    return RECSYS_OK;
}

recsys_status rs_contexts_init(rs_contexts *self, const rs_sequence_problem *problem, rs_watch *watch)
{
    const rs_csr *rows = problem->regression.ratings;
    self->n_items = rows->n_columns;
    self->backward = (float)problem->backward;
    /* With a fade of a, cutting the walks off at under (1 - a^2) / 4 keeps G positive definite. */
    self->least_share = (float)(1 - exp2(-2 / problem->context)) / 8;
    RS_TRY(rs_rank_items(rows, &self->items, &self->ranks));

    RS_TRY(RS_ALLOC(self->events, rs_csr_n_entries(rows) + 1));
    rs_context_event *end = self->events;
    for (int32_t user = 0; user < rows->n_rows; user++) {
        RS_TRY(rs_watch_work(watch, 0, 1LL + rs_csr_row_length(rows, user)));
        end = list_events(self, problem, user, end);
    }
    *end = (rs_context_event){0};
    RS_TRY(index_events(self, end - self->events, watch));

    RS_TRY(RS_CALLOC(self->columns, watch->run->threads));
    self->n_workers = watch->run->threads;
    for (rs_context_column *column = self->columns; column < self->columns + self->n_workers; column++) {
        RS_TRY(RS_ALLOC(column->items, self->n_items + 1LL));
        RS_TRY(RS_ALLOC(column->gram, self->n_items));
        RS_TRY(RS_ALLOC(column->cross, self->n_items));
        RS_TRY(RS_CALLOC(column->sums, self->n_items));
    }
    return RECSYS_OK;
}

void rs_contexts_free(rs_contexts *self)
{
    for (int32_t worker = 0; worker < self->n_workers; worker++) {
        rs_free(self->columns[worker].items);
        rs_free(self->columns[worker].gram);
        rs_free(self->columns[worker].cross);
        rs_free(self->columns[worker].sums);
    }
    rs_free(self->columns);
    rs_free(self->items);
    rs_free(self->ranks);
    rs_free(self->events);
    rs_free(self->offsets);
    rs_free(self->places);
    rs_free(self->squares);
}

rs_memory_need rs_contexts_need(const rs_sequence_problem *problem)
{
    const rs_csr *rows = problem->regression.ratings;
    const double n_items = rows->n_columns, n_events = (double)rs_csr_n_entries(rows);
    return (rs_memory_need){(sizeof(rs_context_event) + sizeof(int64_t)) * n_events + 32 * n_items, 28 * n_items,
                            "model=next_item"};
}

/* Adds the events on one side of `centre`: step is -1 or 1. Their items are listed, repeats too, while there is room.
 */
static inline void walk(const rs_contexts *self, const rs_context_event *centre, int step, rs_context_column *column)
{
    const int after = step > 0; /* the fade between two events is the later one's */
    const float own = after ? centre->behind : centre->ahead, gram_scale = centre->value * centre[after].fade;
    const float cross_scale = centre->value * centre->weight * (after ? self->backward : 1);
    const float least_share = self->least_share;
    const int32_t room = self->n_items;
    int32_t count = column->count, *items = column->items;
    const rs_context_event *event = centre;
    for (float share = centre[after].fade > 0; share >= least_share;) {
        event += step;
        const float part = share * event->value;
        double *sums = column->sums[event->item];
        sums[0] += part * gram_scale * (own + (after ? event->ahead : event->behind));
        sums[1] += part * cross_scale;
        items[count] = event->item;
        count += count < room;
        share *= event[after].fade;
    }
    column->count = count;
}

/* Moves the sums that are not zero to the lists. If the list of items overflowed, it looks at them all. */
static void take_sums(rs_context_column *column, int32_t n_items)
{
    const int32_t n_listed = column->count;
    int32_t count = 0;
    for (int32_t k = 0; k < n_listed; k++) {
        const int32_t item = n_listed == n_items ? k : column->items[k];
        double *sums = column->sums[item];
        column->items[count] = item;
        column->gram[count] = (float)sums[0];
        column->cross[count] = (float)sums[1];
        count += (sums[0] != 0) | (sums[1] != 0);
        sums[0] = sums[1] = 0;
    }
    column->count = count;
}

rs_context_column *rs_context_column_of(const rs_contexts *self, int32_t item, int32_t worker)
{
    enum { AHEAD = 2, PREFETCHED = 16 };
    rs_context_column *column = &self->columns[worker];
    column->count = 0;
    double square = 0, target_square = 0;
    for (int64_t k = self->offsets[item], end = self->offsets[item + 1]; k < end; k++) {
        const int64_t soon = self->places[rs_min(k + AHEAD, end - 1)];
        for (int64_t near = rs_max(0, soon - PREFETCHED);
             near < rs_min(soon + PREFETCHED, self->offsets[self->n_items]); near += 2)
            __builtin_prefetch(self->events + near);
        const rs_context_event *event = self->events + self->places[k];
        const double size = (double)event->value * event->value;
        square += size * (event->ahead + event->behind);
        target_square += size * event->weight * ((event->fade > 0) + (event[1].fade > 0 ? self->backward : 0));
        walk(self, event, -1, column);
        walk(self, event, 1, column);
    }
    column->square = (float)(square + column->sums[item][0]);
    column->target_square = (float)target_square;
    column->sums[item][0] = column->sums[item][1] = 0;
    take_sums(column, self->n_items);
    return column;
}
