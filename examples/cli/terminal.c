/* Messages, the progress bar and signals. */
#include "cli.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BAR_WIDTH = 40, N_ENDINGS = 3 };

static const int endings[N_ENDINGS] = {SIGINT, SIGTERM, SIGHUP};
static sigset_t held;
static int drawn = -1; /* the per cent on the screen */

static void erase_bar(void)
{
    if (drawn >= 0)
        fputs("\r\033[K", stderr);
    drawn = -1;
}

void fail(int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    erase_bar();
    fputs("recsys: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(exit_status == EXIT_USAGE ? "\nSee recsys --help.\n" : "\n", stderr);
    va_end(arguments);
    exit(exit_status);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!given.is_quiet)
        vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void check(recsys_status status)
{
    erase_bar();
    if (status != RECSYS_OK)
        fail(status == RECSYS_ERROR_OPTION ? EXIT_USAGE : EXIT_FAILURE, "%s", recsys_last_error());
}

int32_t show_progress(void *label, int64_t done, int64_t total, double objective)
{
    (void)objective;
    static const char full[BAR_WIDTH + 1] = "########################################";
    const int percent = total > 0 ? (int)(100.0 * (double)done / (double)total) : drawn;
    if (percent != drawn && label && !given.is_quiet && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%s [%-*.*s] %3d%%", (char *)label, BAR_WIDTH, percent * BAR_WIDTH / 100, full, percent);
        drawn = percent;
    }
    sigset_t pending;
    sigpending(&pending);
    for (int k = 0; k < N_ENDINGS; k++)
        if (sigismember(&pending, endings[k]) && sigismember(&held, endings[k]))
            return RECSYS_CANCEL;
    return RECSYS_CONTINUE;
}

const char *begin_output(void)
{
    struct stat facts;
    if (!given.output || strcmp(given.output, "-") == 0)
        return "/dev/stdout";
    if (stat(given.output, &facts) == 0 && !S_ISREG(facts.st_mode))
        return given.output;
    for (int k = 0; k < N_ENDINGS; k++) {
        struct sigaction action;
        if (sigaction(endings[k], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, endings[k]);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
    return given.output;
}

/* Where the reader of a pipe has had enough, as `head` has, the command ends as other filters do. */
void end_output(recsys_status status)
{
    erase_bar();
    sigprocmask(SIG_UNBLOCK, &held, NULL);
    struct pollfd output = {STDOUT_FILENO, POLLOUT};
    if (status == RECSYS_ERROR_IO && poll(&output, 1, 0) > 0 && (output.revents & POLLERR))
        raise(SIGPIPE);
    check(status);
}
