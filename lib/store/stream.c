#include "store/stream.h"

#include "store/system_error.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    int error; /* the errno of the first failure, after which nothing more is written */
} sink;

static ssize_t write_all(void *context, const char *bytes, size_t size)
{
    sink *to = context;
    for (size_t done = 0; done < size && !to->error;) {
        const ssize_t n_written = write(to->descriptor, bytes + done, size - done);
        if (n_written >= 0)
            done += (size_t)n_written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){to->descriptor, POLLOUT}, 1, -1);
        else if (errno != EINTR)
            to->error = errno;
    }
    return to->error ? 0 : (ssize_t)size;
}

/* Takes back the signal that a failed write raised, unless the host had one waiting already. */
static void discard_signal(int error, const sigset_t *were_pending)
{
    const int number = error == EPIPE ? SIGPIPE : SIGXFSZ;
    if ((error != EPIPE && error != EFBIG) || sigismember(were_pending, number))
        return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, number);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
}

recsys_status rs_write_to_descriptor(int descriptor, rs_write_fn write_contents, const void *context)
{
    sink to = {descriptor};
    FILE *stream = fopencookie(&to, "w", (cookie_io_functions_t){.write = write_all});
    if (!stream)
        return rs_system_error("cannot write it");

    sigset_t deadly, host_mask, were_pending;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &host_mask);
    sigpending(&were_pending);

    const recsys_status status = write_contents(stream, context);
    const bool has_failed = ferror(stream);
    const int error = fclose(stream) != 0 || has_failed ? errno : 0;

    discard_signal(to.error, &were_pending);
    pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
    errno = to.error ? to.error : error;
    return status == RECSYS_OK && errno ? rs_system_error("cannot write it") : status;
}
