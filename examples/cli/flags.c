/* Flags and their help, made from the library's tables of options. */
#include "cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FLAGS = 512, MAX_TABLES = 4, NAME_SIZE = 64, FIRST_CODE = 256 };

static const struct {
    const char *heading, *activity, *prefix;
    const recsys_option_table *(*tables[MAX_TABLES])(void);
    const char *omitted; /* an option whose name means something else in another step */
} steps[N_STEPS] = {
    [READ] = {"Reading the ratings", "Reading", "", {recsys_urm_read_options}},
    [CATALOGUE] = {"Reading the catalogue", "Reading", "catalogue-", {recsys_catalogue_read_options}},
    [SPLIT] = {"Splitting", NULL, "", {recsys_urm_split_options}},
    [FIT] = {"Fitting",
             "Fitting",
             "",
             {recsys_fit_options, recsys_slim_fit_options, recsys_mf_fit_options, recsys_blend_options}},
    [SERVE] = {"Making lists", NULL, "", {recsys_predictor_options}, "duplicates"},
    [SCORE] = {"Scoring", "Scoring", "", {recsys_evaluate_options}, "cutoff"},
    [WRITE] = {"Writing", "Writing", "", {recsys_write_lists_options}},
};

static const struct {
    char letter;
    const char *name, *value, *help;
} own_flags[] = {
    {'o', "output", "FILE", "Where to write; - is standard output"},
    {'n', "length", "N", "The length of each list [10]"},
    {'c', "catalogue", "FILE", "A table of what is known about the items"},
    {'t', "test", "FILE", "The test part, in place of a split"},
    {'s', "show", "N", "Also show the lists of so many users"},
    {'q', "quiet", NULL, "Write only errors to standard error"},
    {'h', "help", NULL, "Show this help"},
};

/* The flags from the tables come first in both. */
static struct option long_flags[MAX_FLAGS + sizeof own_flags / sizeof *own_flags + 1];
static struct {
    char name[NAME_SIZE];
    const char *option, *help, *value;
    unsigned steps; /* a bit for each */
} flags[MAX_FLAGS];
static int n_flags;

command_line given = {.n = 10};

/* Flags may be spelt as the library's messages spell options. */
static void use_dashes(char *name)
{
    for (; *name && *name != '='; name++)
        *name = (char)(*name == '_' ? '-' : *name);
}

static void add_flag(step which, const recsys_option_table *table, int32_t row, bool prints)
{
    const char *option = recsys_option_name(table, row), *type = recsys_option_type(table, row);
    if (strcmp(type, "handle") == 0 || (steps[which].omitted && strcmp(option, steps[which].omitted) == 0))
        return;
    if (n_flags == MAX_FLAGS)
        fail(EXIT_FAILURE, "the library has more than %d options", MAX_FLAGS);
    char *name = flags[n_flags].name;
    snprintf(name, NAME_SIZE, "%s%s", steps[which].prefix, option);
    use_dashes(name);
    int k = 0;
    while (strcmp(flags[k].name, name) != 0)
        k++;
    const bool is_switch = strcmp(type, "boolean") == 0;
    if (k == n_flags)
        long_flags[n_flags++] =
            (struct option){name, is_switch ? optional_argument : required_argument, NULL, FIRST_CODE + k};
    flags[k].option = option;
    flags[k].steps |= 1U << which;

    const char *choices = recsys_option_choices(table, row), *initial = recsys_option_default(table, row);
    const char *help = recsys_option_help(table, row);
    const bool is_told = flags[k].help && (strcmp(flags[k].help, help) == 0 || strcmp(option, "model") == 0);
    flags[k].help = prints ? help : NULL;
    if (prints && !is_told)
        printf("  --%s%s%s\n        %s [%s]\n", name, is_switch ? "" : "=",
               is_switch ? "[=false]"
               : choices ? choices
                         : type,
               help, initial ? initial : "none");
}

/* Lists the command's flags for getopt_long, or prints them. */
static void list_flags(const command *chosen, bool prints, char *letters)
{
    for (step which = READ; which < N_STEPS; which++) {
        if (prints && chosen->steps[which])
            printf("\n%s:\n", steps[which].heading);
        for (int k = 0; chosen->steps[which] && k < MAX_TABLES && steps[which].tables[k]; k++)
            for (int32_t row = 0; row < recsys_option_count(steps[which].tables[k]()); row++)
                add_flag(which, steps[which].tables[k](), row, prints);
    }
    struct option *next = long_flags + n_flags;
    for (size_t k = 0; k < sizeof own_flags / sizeof *own_flags; k++) {
        if (!strchr(chosen->own, own_flags[k].letter))
            continue;
        *next++ = (struct option){own_flags[k].name, own_flags[k].value != NULL, NULL, own_flags[k].letter};
        letters += sprintf(letters, "%c%s", own_flags[k].letter, own_flags[k].value ? ":" : "");
    }
}

static void print_help(const command *chosen, char *letters)
{
    printf("Usage: recsys %s %s [FLAG...]\n%s.\n\n", chosen->name, chosen->operands, chosen->summary);
    for (size_t k = 0; k < sizeof own_flags / sizeof *own_flags; k++)
        if (strchr(chosen->own, own_flags[k].letter))
            printf("  -%c, --%-9s %-5s %s\n", own_flags[k].letter, own_flags[k].name,
                   own_flags[k].value ? own_flags[k].value : "", own_flags[k].help);
    n_flags = 0;
    list_flags(chosen, true, letters);
    exit(EXIT_SUCCESS);
}

static int32_t read_count(char letter, const char *text)
{
    char *end = NULL;
    const long long count = text ? strtoll(text, &end, 10) : 0;
    if (!text || *end || count < 1 || count > INT32_MAX)
        fail(EXIT_USAGE, "-%c %s: expected a whole number from 1", letter, text ? text : "");
    return (int32_t)count;
}

void parse_flags(const command *chosen, int argc, char **argv)
{
    char letters[NAME_SIZE] = ":";
    list_flags(chosen, false, letters + 1);
    for (int k = 1; k < argc && strcmp(argv[k], "--") != 0; k++)
        if (strncmp(argv[k], "--", 2) == 0)
            use_dashes(argv[k]);
    for (int code = 0; (code = getopt_long(argc, argv, letters, long_flags, NULL)) != -1;) {
        if (code >= FIRST_CODE)
            flags[code - FIRST_CODE].value = optarg ? optarg : "true";
        else if (code == 'n' || code == 's')
            *(code == 'n' ? &given.n : &given.n_shown) = read_count((char)code, optarg);
        else if (code == 'o' || code == 'c' || code == 't')
            *(code == 'o' ? &given.output : code == 'c' ? &given.catalogue : &given.test) = optarg;
        else if (code == 'q')
            given.is_quiet = true;
        else if (code == 'h')
            print_help(chosen, letters);
        else
            fail(EXIT_USAGE, code == ':' ? "%s %s needs a value" : "%s has no flag %s", chosen->name, argv[optind - 1]);
    }
    given.operands = argv + optind;
    given.n_operands = argc - optind;
    if (given.n_operands < chosen->least || given.n_operands > chosen->most)
        fail(EXIT_USAGE, "usage: recsys %s %s", chosen->name, chosen->operands);
}

recsys_options *options_for(step which, const char *defaults)
{
    static recsys_options *options[N_STEPS];
    recsys_options_free(options[which]);
    check(recsys_options_parse(defaults, &options[which]));
    for (int k = 0; k < n_flags; k++)
        if (flags[k].value && (flags[k].steps & 1U << which))
            check(recsys_options_set(options[which], flags[k].option, flags[k].value));
    const bool shares_the_screen = which == WRITE && !given.output && isatty(STDOUT_FILENO);
    if (steps[which].activity && !shares_the_screen)
        check(recsys_options_set_progress(options[which], show_progress, (void *)steps[which].activity));
    return options[which];
}

const char *flag_only_for(step which)
{
    for (int k = 0; k < n_flags; k++)
        if (flags[k].value && flags[k].steps == 1U << which)
            return flags[k].name;
    return NULL;
}
