#include "core/status.h"

#include "core/format.h"

#include <string.h>

static _Thread_local char last_error[RS_MESSAGE_SIZE];

void rs_set_error(const char *format, ...)
{
    char message[RS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    rs_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *recsys_last_error(void)
{
    return last_error;
}
