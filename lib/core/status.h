/* Failing with a reason. */
#ifndef RS_CORE_STATUS_H
#define RS_CORE_STATUS_H

#include <recsys/core.h>

#include "core/traps.h"

enum { RS_MESSAGE_SIZE = 1024 };

/* Sets this thread's error message. An argument may be recsys_last_error() itself, to add context to it. */
__attribute__((format(printf, 1, 2), cold)) void rs_set_error(const char *format, ...);

/* Sets the message and yields `status`. A macro, so that static analysis sees that it is a failure. */
#define rs_fail(status, ...) (rs_set_error(__VA_ARGS__), (recsys_status)(status))

/* Returns from the caller if `call` fails. */
#define RS_TRY(call)                                                                                                   \
    do {                                                                                                               \
        const recsys_status rs_try_status = (call);                                                                    \
        if (rs_try_status != RECSYS_OK)                                                                                \
            return rs_try_status;                                                                                      \
    } while (0)

/* Returns from the caller, naming the argument, if it is NULL. */
#define RS_REQUIRE(argument) RS_TRY((argument) ? RECSYS_OK : rs_fail(RECSYS_ERROR_ARGUMENT, "%s is NULL", #argument))

#endif
