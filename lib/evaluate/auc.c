/* A relevant item earns 2 points for each item that it beats and 1 for each that it ties. It is simplest to play it
 * against every eligible item, and then take away the points won against the relevant ones. */
#include "evaluate/auc.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many players, a vectorised scan for each beats a binary search for each opponent. */
enum { MAX_SCANS = 64 };

static int64_t points_by_scan(float player, int32_t n_opponents, const float *opponents)
{
    uint32_t points = 0;
    for (int32_t k = 0; k < n_opponents; k++)
        points += (opponents[k] < player) + (opponents[k] <= player);
    return points;
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The points that n >= 1 players, in ascending order, win from one opponent. */
static int64_t points_by_search(int32_t n, const float *players, float opponent)
{
    const float *beaten = players, *tied = players; /* the last player below, and the last not above, if any is */
    for (int32_t left = n; left > 1; left -= left / 2) {
        beaten += beaten[left / 2] < opponent ? left / 2 : 0;
        tied += tied[left / 2] <= opponent ? left / 2 : 0;
    }
    return (players + n - beaten - (*beaten < opponent)) + (players + n - tied - (*tied <= opponent));
}

/* The points of all the players, which it may reorder. A NaN opponent gives none. */
static int64_t points_against(int32_t n_players, float *players, int32_t n_opponents, const float *opponents)
{
    int64_t points = 0;
    if (n_players <= MAX_SCANS) {
        for (int32_t k = 0; k < n_players; k++)
            points += points_by_scan(players[k], n_opponents, opponents);
        return points;
    }
    qsort(players, n_players, sizeof *players, ascending);
    for (int32_t k = 0; k < n_opponents; k++)
        if (!isnan(opponents[k]))
            points += points_by_search(n_players, players, opponents[k]);
    return points;
}

double rs_auc(int32_t n_items, const float *scores, int32_t n_relevant, const int32_t *relevant, float *scratch)
{
    int64_t n_eligible = 0, n_at_bottom = 0; /* of the relevant items */
    for (int32_t k = 0; k < n_relevant; k++) {
        const float score = relevant[k] < 0 ? NAN : scores[relevant[k]];
        n_eligible += !isnan(score);
        n_at_bottom += score == -INFINITY;
        scratch[k] = isnan(score) ? -INFINITY : score;
    }
    int32_t n_others = (int32_t)-n_eligible;
    for (int32_t item = 0; item < n_items; item++)
        n_others += !isnan(scores[item]);
    if (n_others == 0)
        return 0.5;

    const int64_t among_themselves = n_eligible * n_eligible + (n_relevant - n_eligible) * n_at_bottom;
    const int64_t points = points_against(n_relevant, scratch, n_items, scores) - among_themselves;
    return (double)points / (2.0 * n_relevant * n_others);
}
