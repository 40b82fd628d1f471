#include <recsys/core.h>

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *recsys_version(void)
{
    return VERSION_TEXT(RECSYS_VERSION_MAJOR, RECSYS_VERSION_MINOR, RECSYS_VERSION_PATCH);
}
