/* Failures of work on files. */
#ifndef RS_STORE_SYSTEM_ERROR_H
#define RS_STORE_SYSTEM_ERROR_H

#include "core/status.h"

#include <errno.h>

/* Fails with `what` and the reason that errno gives. */
static inline recsys_status rs_system_error(const char *what)
{
    const recsys_status status = errno == ENOMEM ? RECSYS_ERROR_MEMORY : RECSYS_ERROR_IO;
    return rs_fail(status, "%s: %m", what);
}

/* Passes `status` on, with the file's name put before the message of a failure. */
static inline recsys_status rs_in_file(const char *path, recsys_status status)
{
    return status == RECSYS_OK ? status : rs_fail(status, "%.500s: %s", path, recsys_last_error());
}

#endif
