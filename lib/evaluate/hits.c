#include "evaluate/hits.h"

#include "predict/bits.h"

#include <math.h>

static recsys_status tabulate_ideal_dcg(recsys_evaluation *evaluation)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    int64_t longest = 0;
    for (int32_t row = 0; row < entries->n_rows; row++)
        longest = rs_max(longest, rs_csr_row_length(entries, row));
    longest = rs_min(longest, evaluation->cutoff);

    RS_TRY(RS_CALLOC(evaluation->ideal_dcg, longest + 1));
    for (int64_t n = 1; n <= longest; n++)
        evaluation->ideal_dcg[n] = evaluation->ideal_dcg[n - 1] + 1 / log2((double)n + 1);
    return RECSYS_OK;
}

recsys_status rs_recorder_open(recsys_evaluation *evaluation, int32_t cutoff, int32_t workers, rs_recorder *recorder)
{
    const rs_csr *entries = &evaluation->held_out.entries;
    evaluation->cutoff = cutoff;
    recorder->evaluation = evaluation;
    recorder->words_per_worker = rs_round_up(rs_bits_words(entries->n_columns), RS_CACHE_LINE / sizeof(uint64_t));
    RS_TRY(RS_CALLOC(recorder->marks, workers * recorder->words_per_worker));
    RS_TRY(RS_ALLOC(evaluation->hit_ranks, rs_csr_n_entries(entries)));
    RS_TRY(RS_ALLOC(evaluation->first_ranks, entries->n_columns));
    for (int32_t item = 0; item < entries->n_columns; item++)
        atomic_init(&evaluation->first_ranks[item], RS_UNRANKED);
    return tabulate_ideal_dcg(evaluation);
}

/* An atomic minimum. It seldom writes, so the threads rarely contend. */
static void lower_to(_Atomic int32_t *least, int32_t rank)
{
    int32_t current = atomic_load_explicit(least, memory_order_relaxed);
    while (rank < current && !atomic_compare_exchange_weak(least, &current, rank)) {
    }
}

void rs_record_list(rs_recorder *recorder, int32_t worker, int32_t row, int32_t n, const int32_t *items)
{
    const recsys_evaluation *evaluation = recorder->evaluation;
    const rs_csr *entries = &evaluation->held_out.entries;
    const int32_t n_relevant = rs_csr_row_length(entries, row);
    const int32_t *relevant = entries->columns + entries->offsets[row];
    int32_t *hit_ranks = evaluation->hit_ranks + entries->offsets[row];
    uint64_t *marks = recorder->marks + worker * recorder->words_per_worker;

    for (int32_t k = 0; k < n_relevant; k++) {
        hit_ranks[k] = RS_UNRANKED;
        if (relevant[k] >= 0)
            rs_bits_add(marks, relevant[k]);
    }
    int32_t n_listed = 0;
    for (int32_t rank = 0; rank < n; rank++) {
        if (items[rank] < 0)
            continue;
        n_listed++;
        lower_to(&evaluation->first_ranks[items[rank]], rank);
        if (rs_bits_has(marks, items[rank]))
            *hit_ranks++ = rank;
    }
    for (int32_t k = 0; k < n_relevant; k++)
        if (relevant[k] >= 0)
            rs_bits_remove(marks, relevant[k]);
    if (n_listed < evaluation->cutoff)
        recorder->n_short_lists++;
}

void rs_recorder_close(rs_recorder *recorder)
{
    if (recorder->evaluation)
        recorder->evaluation->held_out.counts[RECSYS_COUNT_SHORT_LISTS] = recorder->n_short_lists;
    rs_free(recorder->marks);
}
