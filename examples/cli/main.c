/* The commands. */
#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SHOWN_ITEMS = 5 };

/* What a command holds, which main frees. */
static recsys_urm *ratings, *train, *test;
static recsys_catalogue *catalogue;
static recsys_model *model;
static recsys_predictor *predictor, *popular;
static int32_t *subjects;

/* The path of an input. Writing over one would lose it, so that is refused. */
static const char *input(const char *operand)
{
    static bool is_stdin_used;
    const bool is_stdin = strcmp(operand, "-") == 0;
    if (is_stdin && is_stdin_used)
        fail(EXIT_USAGE, "only one file can be standard input");
    is_stdin_used |= is_stdin;
    const char *path = is_stdin ? "/dev/stdin" : operand;
    struct stat in, out;
    if (given.output && stat(path, &in) == 0 && stat(given.output, &out) == 0 && S_ISREG(in.st_mode) &&
        in.st_dev == out.st_dev && in.st_ino == out.st_ino)
        fail(EXIT_USAGE, "%s is both an input and the output", given.output);
    return path;
}

/* A recsys_file_kind_code, or 0 for text. A saved file starts with a length of eight bytes, and then JSON. */
static int32_t kind_of(const char *path)
{
    struct stat facts;
    char start[9] = {0};
    int32_t kind = 0;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
    if (file && fread(start, sizeof start, 1, file) == 1 && memcmp(start + 4, "\0\0\0\0{", 5) == 0)
        check(recsys_file_kind(path, &kind));
    if (file)
        fclose(file);
    return kind;
}

/* The options that read the URM, less those that are as they would be anyway. */
static void print_reading(FILE *stream, const recsys_urm *urm)
{
    const recsys_option_table *table = recsys_urm_read_options();
    recsys_options *used = NULL;
    check(recsys_options_parse(recsys_urm_options_used(urm), &used));
    for (int32_t row = 0; row < recsys_option_count(table); row++) {
        const char *name = recsys_option_name(table, row), *initial = recsys_option_default(table, row);
        const char *value = recsys_options_get(used, name);
        if (value && (!initial || strcmp(value, initial) != 0))
            fprintf(stream, strpbrk(value, " ;|") ? " %s='%s'" : " %s=%s", name, value[0] == '\t' ? "tab" : value);
    }
    fputc('\n', stream);
    recsys_options_free(used);
}

static recsys_urm *read_ratings(const char *path, FILE *report)
{
    recsys_urm *urm = NULL;
    const bool is_saved = kind_of(path) != 0;
    check(is_saved ? recsys_urm_load(path, NULL, &urm) : recsys_urm_read(path, options_for(READ, ""), &urm));
    if (report == stderr && given.is_quiet)
        return urm;
    fprintf(report, "%s: %d users, %d items, %" PRId64 " entries", path, recsys_urm_n_users(urm),
            recsys_urm_n_items(urm), recsys_urm_n_entries(urm));
    if (is_saved) {
        fputc('\n', report);
        return urm;
    }
    fprintf(report, " (%" PRId64 " repeats merged, %" PRId64 " bad rows skipped)\n  read with",
            recsys_urm_n_merged(urm), recsys_urm_n_skipped(urm));
    print_reading(report, urm);
    return urm;
}

static void read_catalogue(FILE *report)
{
    if (!given.catalogue && flag_only_for(CATALOGUE))
        fail(EXIT_USAGE, "--%s needs --catalogue", flag_only_for(CATALOGUE));
    if (!given.catalogue)
        return;
    const char *path = input(given.catalogue);
    const recsys_status status = recsys_catalogue_read(path, options_for(CATALOGUE, ""), &catalogue);
    if (status != RECSYS_OK && status != RECSYS_ERROR_IO)
        fail(EXIT_FAILURE, "%s\nA catalogue's flags have a prefix, as in --catalogue-item-column.",
             recsys_last_error());
    check(status);
    if (report == stderr && given.is_quiet)
        return;
    fprintf(report, "%s: %d items (%" PRId64 " bad rows skipped)\n", path, recsys_catalogue_n_items(catalogue),
            recsys_catalogue_n_skipped(catalogue));
    for (int32_t k = 0; recsys_catalogue_column_name(catalogue, k); k++)
        fprintf(report, "  %s: %s\n", recsys_catalogue_column_name(catalogue, k),
                recsys_catalogue_column_kind(catalogue, k));
}

static void load_model(const char *operand)
{
    const char *path = input(operand);
    if (strcmp(operand, "-") != 0) {
        check(recsys_model_load(path, NULL, &model));
        return;
    }
    char *bytes = NULL, block[BUFSIZ];
    size_t size = 0, count = 0;
    FILE *copy = open_memstream(&bytes, &size);
    while (copy && (count = fread(block, 1, sizeof block, stdin)) > 0)
        fwrite(block, 1, count, copy);
    if (!copy || ferror(copy) || fclose(copy) != 0 || ferror(stdin))
        fail(EXIT_FAILURE, "cannot read standard input: %s", strerror(errno));
    check(recsys_model_load_buffer(bytes, (int64_t)size, NULL, &model));
    free(bytes);
}

static void print_fitting(FILE *stream)
{
    if (recsys_model_report(model)[0])
        fputs(recsys_model_report(model), stream);
    else
        fprintf(stream, "Fitted with %s\n", recsys_model_options_used(model));
    if (!recsys_model_report(model)[0] && !recsys_model_converged(model))
        fputs("The fit did not converge; see --max-iterations\n", stream);
}

/* Fits `model`, under the options of the one that is there, if any. */
static void fit_model(const recsys_urm *urm)
{
    recsys_options *options = options_for(FIT, model ? recsys_model_options_used(model) : "");
    recsys_model_free(model);
    model = NULL;
    const char *name = recsys_options_get(options, "model");
    if (test && name && strcmp(name, "auto") != 0) /* then the flag is for the scoring alone */
        check(recsys_options_set(options, "min_value", NULL));
    check(recsys_options_set_catalogue(options, catalogue));
    check(recsys_fit(urm, options, &model));
    if (!given.is_quiet)
        print_fitting(stderr);
}

static void fit(void)
{
    char folder[PATH_MAX];
    if (!given.output)
        fail(EXIT_USAGE, "fit needs -o MODEL");
    snprintf(folder, sizeof folder, "%s", given.output);
    if (strcmp(given.output, "-") != 0 && access(given.output, F_OK) != 0 && access(dirname(folder), W_OK) != 0)
        fail(EXIT_FAILURE, "%s: cannot write it: %s", given.output, strerror(errno));
    read_catalogue(stderr);
    ratings = read_ratings(input(given.operands[0]), stderr);
    fit_model(ratings);
    end_output(recsys_model_save(model, begin_output()));
}

/* Looks up the operands from `first` on. Where there are no ids, indices stand for them, as in the lists. */
static int32_t find_subjects(int first, bool are_users)
{
    const int32_t count = given.n_operands - first;
    const bool has_ids = are_users ? recsys_predictor_user_id(predictor, 0) : recsys_predictor_item_id(predictor, 0);
    if (count > 0 && !(subjects = calloc((size_t)count, sizeof *subjects)))
        fail(EXIT_FAILURE, "not enough memory");
    for (int32_t k = 0; k < count; k++) {
        const char *id = given.operands[first + k];
        subjects[k] =
            are_users ? recsys_predictor_user_index(predictor, id) : recsys_predictor_item_index(predictor, id);
        if (!has_ids && id[0] && strlen(id) < 10 && !id[strspn(id, "0123456789")])
            subjects[k] = (int32_t)strtol(id, NULL, 10);
        if (subjects[k] < 0)
            fail(EXIT_FAILURE, "there is no %s \"%s\"", are_users ? "user" : "item", id);
    }
    return count;
}

static void recommend(void)
{
    load_model(given.operands[0]);
    ratings = read_ratings(input(given.operands[1]), stderr);
    check(recsys_predictor_from_model(model, ratings, options_for(SERVE, "threads=0"), &predictor));
    const int32_t count = find_subjects(2, true);
    const recsys_options *options = options_for(WRITE, "");
    end_output(recsys_write_recommendations(predictor, count, subjects, given.n, NULL, begin_output(), options));
}

static void similar(void)
{
    load_model(given.operands[0]);
    check(recsys_predictor_from_model(model, NULL, options_for(SERVE, ""), &predictor));
    const int32_t count = find_subjects(1, false);
    const recsys_options *options = options_for(WRITE, "");
    end_output(recsys_write_similar_items(predictor, count, subjects, given.n, NULL, begin_output(), options));
}

/* Prints a row of the table, which has the model's first, under the metrics' names. */
static recsys_evaluation *score(recsys_predictor *scored)
{
    static const char *const metrics[] = {"ndcg", "recall", "precision", "coverage", "auc"};
    enum { N_METRICS = sizeof metrics / sizeof *metrics };
    recsys_evaluation *result = NULL;
    recsys_options *options = options_for(SCORE, "");
    check(recsys_options_set_number(options, "cutoff", given.n));
    check(recsys_evaluate(scored, test, NULL, options, &result));
    double values[N_METRICS];
    int count = 0;
    while (count < N_METRICS && recsys_evaluation_metric(result, metrics[count], &values[count]) == RECSYS_OK)
        count++;
    if (scored == predictor)
        printf("top %-6d", given.n);
    for (int k = 0; k < count && scored == predictor; k++)
        printf(" %10s", metrics[k]);
    printf(scored == predictor ? "\nmodel     " : "popularity");
    for (int k = 0; k < count; k++)
        printf(" %10.4f", values[k]);
    printf("\n");
    return result;
}

static void compare_with_popularity(void)
{
    recsys_evaluation *ours = score(predictor), *baseline = score(popular), *errors = NULL;
    double gain = 0, low = 0, high = 0, rmse = 0, mae = 0;
    if (recsys_evaluation_compare(ours, baseline, "ndcg", 0.95, &gain, &low, &high) == RECSYS_OK)
        printf("NDCG gain %+.4f (95%% interval %+.4f to %+.4f)\n", gain, low, high);
    printf("%" PRId64 " users, %" PRId64 " test entries; %" PRId64 " are of new users or items, and %" PRId64
           " repeat the training part\n",
           recsys_evaluation_count(ours, RECSYS_COUNT_USERS), recsys_evaluation_count(ours, RECSYS_COUNT_ENTRIES),
           recsys_evaluation_count(ours, RECSYS_COUNT_COLD_ENTRIES),
           recsys_evaluation_count(ours, RECSYS_COUNT_SEEN_ENTRIES));
    const recsys_status status = recsys_evaluate_ratings(predictor, test, NULL, &errors);
    if (status != RECSYS_ERROR_ARGUMENT) { /* which a model that only ranks gives */
        check(status);
        check(recsys_evaluation_metric(errors, "rmse", &rmse));
        check(recsys_evaluation_metric(errors, "mae", &mae));
        printf("RMSE %.4f, MAE %.4f\n", rmse, mae);
    }
    recsys_evaluation_free(ours);
    recsys_evaluation_free(baseline);
    recsys_evaluation_free(errors);
}

/* A saved model may have seen the part that a split holds out, so it is fitted again without it. */
static void evaluate(void)
{
    const bool has_model = given.n_operands == 2, fits = !has_model || !given.test;
    if (given.test && flag_only_for(SPLIT))
        fail(EXIT_USAGE, "--%s does not apply with --test", flag_only_for(SPLIT));
    if (!fits && (given.catalogue || flag_only_for(FIT)))
        fail(EXIT_USAGE, "--%s does not apply to a fitted model", given.catalogue ? "catalogue" : flag_only_for(FIT));
    if (has_model)
        load_model(given.operands[1]);
    if (has_model && fits && !recsys_model_options_used(model)[0])
        fail(EXIT_USAGE, "the model records no options to fit it again with, so it needs --test");
    read_catalogue(stderr);
    *(given.test ? &train : &ratings) = read_ratings(input(given.operands[0]), stderr);
    if (given.test) {
        test = read_ratings(input(given.test), stderr);
    } else {
        const char *unless_timed = recsys_urm_has_order(ratings) ? "method=last_k" : "method=random";
        const recsys_options *options =
            options_for(SPLIT, recsys_urm_has_times(ratings) ? "method=time" : unless_timed);
        check(recsys_urm_split(ratings, options, &train, &test));
        say("Split by %s: %" PRId64 " entries to fit%s, %" PRId64 " to test\n", recsys_options_get(options, "method"),
            recsys_urm_n_entries(train), has_model ? " again with the model's options" : "",
            recsys_urm_n_entries(test));
    }
    if (fits)
        fit_model(train);
    recsys_options *plain = NULL;
    check(recsys_predictor_from_model(model, train, options_for(SERVE, "threads=0 backfill=true"), &predictor));
    check(recsys_options_parse("threads=0", &plain));
    check(recsys_predictor_from_popularity(train, train, plain, &popular));
    recsys_options_free(plain);
    compare_with_popularity();

    if (given.n_shown == 0)
        return;
    if (!(subjects = calloc((size_t)recsys_urm_n_users(train), sizeof *subjects)))
        fail(EXIT_FAILURE, "not enough memory");
    int32_t count = 0;
    for (; count < given.n_shown && count < recsys_urm_n_users(train); count++)
        subjects[count] = count;
    printf("\n");
    fflush(stdout);
    end_output(recsys_write_recommendations(predictor, count, subjects, SHOWN_ITEMS, NULL, begin_output(), NULL));
}

static void print_time(const char *label, double seconds)
{
    char text[64] = "";
    const time_t moment = seconds > -1e15 && seconds < 1e15 ? (time_t)seconds : 0;
    strftime(text, sizeof text, "%F %T", gmtime_r(&moment, &(struct tm){0}));
    printf("  %s event: %s UTC (%.0f)\n", label, text, seconds);
}

static void info(void)
{
    if (given.n_operands == 0 && !given.catalogue)
        fail(EXIT_USAGE, "usage: recsys info FILE");
    read_catalogue(stdout);
    if (given.n_operands == 0)
        return;
    const char *path = input(given.operands[0]);
    if (kind_of(path) > RECSYS_FILE_URM) {
        check(recsys_model_load(path, NULL, &model));
        printf("%s: a model of kind %s, %d items\n", path, recsys_model_kind(model), recsys_model_n_items(model));
        print_fitting(stdout);
    } else {
        ratings = read_ratings(path, stdout);
    }
    double first = 0, last = 0;
    if (ratings && recsys_urm_has_times(ratings) && recsys_urm_time_range(ratings, &first, &last) == RECSYS_OK) {
        print_time("first", first);
        print_time("last", last);
    }
    const char *notes = model ? recsys_model_notes(model) : recsys_urm_notes(ratings);
    if (notes[0])
        printf("  notes: %s\n", notes);
}

static const command commands[] = {
    {"fit",
     "RATINGS -o MODEL [--catalogue FILE]",
     "Fits a model, and saves it",
     1,
     1,
     "ocqh",
     {[READ] = true, [CATALOGUE] = true, [FIT] = true},
     fit},
    {"recommend",
     "MODEL RATINGS [USER...] [-n 10]",
     "Lists the best unseen items for each user, as CSV",
     2,
     INT_MAX,
     "noqh",
     {[READ] = true, [SERVE] = true, [WRITE] = true},
     recommend},
    {"similar",
     "MODEL [ITEM...] [-n 10]",
     "Lists the items most like each item, as CSV",
     1,
     INT_MAX,
     "noqh",
     {[SERVE] = true, [WRITE] = true},
     similar},
    {"evaluate",
     "RATINGS [MODEL]",
     "Scores a model on held-out ratings, beside popularity",
     1,
     2,
     "nctsqh",
     {[READ] = true, [CATALOGUE] = true, [SPLIT] = true, [FIT] = true, [SERVE] = true, [SCORE] = true},
     evaluate},
    {"info",
     "FILE",
     "Tells what a file of ratings or a model holds",
     0,
     1,
     "cqh",
     {[READ] = true, [CATALOGUE] = true},
     info},
};
static const command *const commands_end = commands + sizeof commands / sizeof *commands;

static void print_usage(FILE *stream)
{
    fputs("Usage:\n", stream);
    for (const command *each = commands; each < commands_end; each++)
        fprintf(stream, "  recsys %s %s\n      %s\n", each->name, each->operands, each->summary);
    fputs("\nA file named - is standard input. recsys COMMAND --help lists a command's flags.\n", stream);
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    const command *chosen = commands;
    while (chosen < commands_end && strcmp(chosen->name, word) != 0)
        chosen++;
    if (chosen < commands_end) {
        signal(SIGINT, SIG_DFL); /* a script's background jobs start deaf to it */
        parse_flags(chosen, argc - 1, argv + 1);
        chosen->run();
    } else if (strcmp(word, "--version") == 0) {
        printf("recsys %s\n", recsys_version());
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(stdout);
    } else {
        print_usage(stderr);
        fail(EXIT_USAGE, word[0] ? "there is no command \"%s\"" : "a command is needed%s", word);
    }
    free(subjects);
    recsys_predictor_free(predictor);
    recsys_predictor_free(popular);
    recsys_model_free(model);
    recsys_catalogue_free(catalogue);
    recsys_urm_free(ratings);
    recsys_urm_free(train);
    recsys_urm_free(test);
    if (fflush(stdout) != 0)
        fail(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
    return EXIT_SUCCESS;
}
