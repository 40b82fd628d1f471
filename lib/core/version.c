#include "core/text.h"

const char *recsys_version(void)
{
    return RS_TEXT_OF(RECSYS_VERSION_MAJOR) "." RS_TEXT_OF(RECSYS_VERSION_MINOR) "." RS_TEXT_OF(RECSYS_VERSION_PATCH);
}
