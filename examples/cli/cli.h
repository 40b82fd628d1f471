/* The recsys command. Any failure ends the process with a message. */
#ifndef RECSYS_CLI_H
#define RECSYS_CLI_H

#include <recsys/recsys.h>

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

/* The library calls that take options. A flag goes to each of the command's steps whose table lists it. */
typedef enum { READ, CATALOGUE, SPLIT, FIT, SERVE, SCORE, WRITE, N_STEPS } step;

typedef struct {
    const char *name, *operands, *summary;
    int least, most; /* operands */
    const char *own; /* the letters of its own flags */
    bool steps[N_STEPS];
    void (*run)(void);
} command;

/* flags.c: the command line. */
typedef struct {
    char **operands; /* a file's "-" is still so */
    int n_operands;
    const char *output, *catalogue, *test;
    int32_t n, n_shown;
    bool is_quiet;
} command_line;
extern command_line given;

void parse_flags(const command *chosen, int argc, char **argv);

/* A step's flags on top of `defaults`, with a progress bar. They last until the next call for that step. */
recsys_options *options_for(step which, const char *defaults);

/* The name of a flag that only this step takes and that was given, or NULL. */
const char *flag_only_for(step which);

/* terminal.c: messages, progress and signals. */
__attribute__((format(printf, 2, 3), noreturn)) void fail(int exit_status, const char *format, ...);
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
void check(recsys_status status);
int32_t show_progress(void *label, int64_t done, int64_t total, double objective);

/* A signal ends the command at once, except between these two, where it waits for the file to be whole or gone. */
const char *begin_output(void);
void end_output(recsys_status status);

#endif
