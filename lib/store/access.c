#include "store/access.h"

#include "core/memory.h"
#include "store/system_error.h"

#include <sys/xattr.h>
#include <unistd.h>

/* Linux's form of an access control list: see its <linux/posix_acl_xattr.h>. */
#define ACL_ATTRIBUTE "system.posix_acl_access"
enum { ACL_OWNING_GROUP = 4, ACL_MOST_ENTRIES = 8191 };
typedef struct {
    uint32_t version;
    struct {
        uint16_t tag, permissions;
        uint32_t id;
    } entries[ACL_MOST_ENTRIES];
} access_list;

/* A list sets the mode too. Without one, the list that the new file took from its folder must go. */
static bool copy_permissions(int descriptor, const char *old_path, mode_t mode, mode_t group_limit, access_list *list)
{
    const ssize_t size = getxattr(old_path, ACL_ATTRIBUTE, list, sizeof *list);
    if (size >= 0) {
        for (size_t k = 0; k < (size_t)size / sizeof *list->entries; k++)
            if (list->entries[k].tag == ACL_OWNING_GROUP)
                list->entries[k].permissions &= group_limit;
        return fsetxattr(descriptor, ACL_ATTRIBUTE, list, (size_t)size, 0) == 0;
    }
    if (errno == ENODATA)
        errno = fremovexattr(descriptor, ACL_ATTRIBUTE) == 0 ? ENODATA : errno;
    if (errno != ENODATA && errno != ENOTSUP)
        return false;
    /* File systems without permissions, such as FAT, answer EPERM. */
    return fchmod(descriptor, mode & (S_IRWXU | group_limit << 3 | S_IRWXO)) == 0 || errno == EPERM;
}

recsys_status rs_inherit_access(int descriptor, const char *old_path, const struct stat *old)
{
    access_list *list = NULL;
    RS_TRY(RS_ALLOC(list, 1));
    const bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    const mode_t group_limit = same_group ? S_IRWXO : old->st_mode & S_IRWXO;
    const recsys_status status = copy_permissions(descriptor, old_path, old->st_mode, group_limit, list)
                                     ? RECSYS_OK
                                     : rs_system_error("cannot keep its permissions");
    rs_free(list);
    return status;
}
