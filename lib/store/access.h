/* Who may read and write a file. */
#ifndef RS_STORE_ACCESS_H
#define RS_STORE_ACCESS_H

#include "core/status.h"

#include <sys/stat.h>

/* Gives an open file the owner, group, mode and access control list of the one at `old_path`. Only root can give a file
 * away, and only a member to a group: a group that the file falls to instead gains nothing. */
recsys_status rs_inherit_access(int descriptor, const char *old_path, const struct stat *old);

#endif
