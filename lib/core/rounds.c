#include "core/rounds.h"

#include "core/numbers.h"

#include <math.h>

enum { ENTRIES_PER_PIECE = 1 << 22 };

typedef struct {
    rs_task_fn function;
    void *context;
    int32_t number, n_rounds;
} one_round;

rs_rounds rs_plan_rounds(int32_t n_shares, int64_t n_entries, const rs_checkpoint *checkpoint)
{
    const bool is_watched = checkpoint && checkpoint->run->progress;
    const int64_t n_rounds = is_watched ? 1 + n_entries / n_shares / ENTRIES_PER_PIECE : 1;
    return (rs_rounds){n_shares, (int32_t)rs_min(n_rounds, RS_MAX_ROUNDS), checkpoint};
}

static recsys_status run_piece(void *context, int64_t share, int32_t worker)
{
    (void)worker;
    const one_round *turn = context;
    return turn->function(turn->context, share * turn->n_rounds + turn->number, (int32_t)share);
}

recsys_status rs_run_rounds(const rs_rounds *rounds, rs_task_fn function, void *context)
{
    const rs_checkpoint *checkpoint = rounds->checkpoint;
    for (one_round turn = {function, context, 0, rounds->n_rounds}; turn.number < turn.n_rounds; turn.number++) {
        RS_TRY(rs_parallel_for(rounds->n_shares, rounds->n_shares, run_piece, &turn));
        if (turn.n_rounds > 1)
            RS_TRY(rs_run_report(checkpoint->run, checkpoint->done, checkpoint->total, NAN, checkpoint->stop));
    }
    return RECSYS_OK;
}
