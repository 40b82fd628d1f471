/* SURVIVES(call) makes the call again and again, failing each of its allocations in turn.
 *
 * Each time, the call must either give its usual result, or return RECSYS_ERROR_MEMORY with a message, no handle and
 * the file OUTPUT as it was. It must leak no block and no descriptor. It writes its results to `out`, and may change
 * the handles in `fresh`, which are made anew for each attempt and must still work after a failure.
 *
 * The call runs with floating-point traps on, and CMakeLists.txt gives these tests a small stack. */
#ifndef TEST_HARDENING_SURVIVES_H
#define TEST_HARDENING_SURVIVES_H

#include "core/status.h"
#include "hardening/allocator.h"
#include "support/check.h"
#include "support/saved.h"

#include <recsys/recsys.h>

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define OUTPUT "output"

enum { N_USERS = 14, N_ITEMS = 10, ROOM = 4096, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static struct {
    struct {
        recsys_urm *urm[2];
        recsys_slim *slim[2];
        recsys_mf *mf;
        recsys_model *model;
        recsys_options *options;
        recsys_predictor *predictor;
        recsys_filter *filter;
        recsys_evaluation *evaluation;
        recsys_tuning *tuning;
        recsys_als_worker *worker;
    };
    const char *ids[N_USERS];
    struct {
        int64_t offsets[N_USERS + 1];
        int32_t indices[ROOM / 4], counts[N_USERS];
        float floats[ROOM / 4], more_floats[ROOM / 4];
        double doubles[ROOM / 4];
        char bytes[ROOM];
    } plain;
} out;

static struct {
    recsys_options *options;
    recsys_filter *filter;
    recsys_predictor *predictor;
    const recsys_predictor *cloned_from; /* set by the test; may be NULL */
} fresh;

/* Made by the test for one attempt, since a failed step leaves it good only for freeing. */
static recsys_als_worker *spent_worker;

typedef struct {
    const char *call;
    int line;
    failure_mode mode;
    long position; /* of the allocation that fails */
    bool is_retry, is_done;
    long n_blocks;
    int free_descriptor;
    uint64_t usual; /* the digest of the result when nothing fails */
} attempt;

#define SURVIVES(call)                                                                                                 \
    for (attempt each = {#call, __LINE__}; prepare(&each);)                                                            \
    judge(&each, call)

#define DEMAND(condition, each)                                                                                        \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            fail_msg("line %d, %s, mode %d, allocation %ld: not true: %s (last error: %s)", (each)->line,              \
                     (each)->call, (each)->mode, (each)->position, #condition, recsys_last_error());                   \
    } while (0)

static uint64_t mix_bytes(uint64_t hash, saved_bytes bytes)
{
    hash = XXH3_64bits_withSeed(bytes.data, (size_t)bytes.size, hash);
    free(bytes.data);
    return hash;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

/* Reads the handles that cannot be saved into the plain results. */
static void read_out_handles(void)
{
    if (out.predictor)
        assert_ok(recsys_recommend_for_history(out.predictor, 1, &(int32_t){0}, NULL, 3, NULL, out.plain.indices,
                                               out.plain.floats, out.plain.counts));
    if (out.evaluation && recsys_evaluation_metric(out.evaluation, "ndcg", out.plain.doubles) != RECSYS_OK)
        assert_ok(recsys_evaluation_metric(out.evaluation, "rmse", out.plain.doubles));
    for (int32_t trial = 0; trial < recsys_tuning_n_trials(out.tuning); trial++)
        out.plain.doubles[trial] = recsys_tuning_trial_score(out.tuning, trial);
}

static uint64_t digest(void)
{
    read_out_handles();
    uint64_t hash = mix_bytes(XXH3_64bits(&out.plain, sizeof out.plain), bytes_of_file(OUTPUT));
    const any_handle handles[] = {
        {.urm = out.urm[0]}, {.urm = out.urm[1]}, {.slim = out.slim[0]}, {.slim = out.slim[1]}, {.mf = out.mf}};
    for (const any_handle *each = handles; each < handles + sizeof handles / sizeof *handles; each++)
        if (each->urm || each->slim || each->mf)
            hash = mix_bytes(hash, any_bytes(*each, NULL));
    if (out.model)
        hash = mix_bytes(hash, model_bytes(out.model));
    hash = mix_text(hash, recsys_options_get(out.options, "l2"));
    return mix_text(mix_text(hash, recsys_options_get(fresh.options, "l2")), out.ids[0]);
}

static bool made_a_handle(void)
{
    return out.urm[0] || out.urm[1] || out.slim[0] || out.slim[1] || out.mf || out.model || out.options ||
           out.predictor || out.filter || out.evaluation || out.tuning || out.worker;
}

static bool output_is_untouched(void)
{
    const saved_bytes bytes = bytes_of_file(OUTPUT);
    const bool is_old = strcmp(bytes.data, "old") == 0;
    free(bytes.data);
    return is_old;
}

static void free_handles(void)
{
    any_free((any_handle){out.urm[0], out.slim[0], out.mf});
    any_free((any_handle){out.urm[1], out.slim[1]});
    recsys_model_free(out.model);
    recsys_options_free(out.options);
    recsys_predictor_free(out.predictor);
    recsys_filter_free(out.filter);
    recsys_evaluation_free(out.evaluation);
    recsys_tuning_free(out.tuning);
    recsys_als_worker_free(out.worker);
    recsys_als_worker_free(spent_worker);
    spent_worker = NULL;
    recsys_options_free(fresh.options);
    recsys_filter_free(fresh.filter);
    recsys_predictor_free(fresh.predictor);
    fresh.predictor = NULL;
}

static int free_descriptor(void)
{
    const int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static bool prepare(attempt *each)
{
    memset(&out, 0, sizeof out);
    if (each->is_retry || each->is_done)
        return !each->is_done;
    if (access(OUTPUT, F_OK) != 0 || !output_is_untouched())
        bytes_to_file("old", 3, OUTPUT);
    each->n_blocks = allocator.n_blocks;
    each->free_descriptor = free_descriptor();
    assert_ok(recsys_options_parse("l1=1", &fresh.options));
    assert_ok(recsys_filter_create(N_ITEMS, &fresh.filter));
    if (fresh.cloned_from)
        assert_ok(recsys_predictor_clone(fresh.cloned_from, &fresh.predictor));
    rs_set_error("%s", "");
    allocator.until_failure = each->position;
    allocator.mode = each->mode;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(TRAPS);
    return true;
}

/* After an attempt in which nothing was left to fail, goes on to the next mode. */
static void advance(attempt *each, bool one_failed)
{
    each->position = one_failed ? each->position + 1 : 0;
    each->is_done = !one_failed && each->mode == FAIL_ALL_FROM_ONE;
    each->mode += !one_failed;
}

static void judge(attempt *each, recsys_status status)
{
    fedisableexcept(TRAPS);
    allocator.mode = FAIL_NONE;
    const bool one_failed = allocator.until_failure < 0;
    if (status != RECSYS_OK) {
        DEMAND(one_failed && !each->is_retry, each);
        DEMAND(status == RECSYS_ERROR_MEMORY && strstr(recsys_last_error(), "memory"), each);
        DEMAND(!made_a_handle() && output_is_untouched(), each);
        each->is_retry = fresh.predictor || strstr(each->call, "fresh.");
        if (each->is_retry)
            return;
    } else if (each->mode == FAIL_NONE) {
        each->usual = digest();
    } else {
        DEMAND(digest() == each->usual, each);
    }
    free_handles();
    /* The first run fills the C library's caches. */
    DEMAND(!BLOCKS_ARE_COUNTED || each->mode == FAIL_NONE || allocator.n_blocks <= each->n_blocks, each);
    DEMAND(free_descriptor() == each->free_descriptor, each);
    each->is_retry = false;
    advance(each, one_failed);
}

#endif
