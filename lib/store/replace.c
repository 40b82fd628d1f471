#include "store/replace.h"

#include "core/text.h"
#include "store/system_error.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, TEMPORARY_NAME_SIZE = 64 };

typedef struct {
    rs_write_fn write_contents;
    const void *context;
    const struct stat *old; /* NULL if there is no old file */
} replacement;

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* The path that `path` leads to. Unlike realpath, this follows a link to a file that is yet to be made. */
static recsys_status follow_links(const char *path, char target[PATH_MAX])
{
    int length = rs_format(target, PATH_MAX, "%s", path);
    for (int hop = 0; hop < MAX_LINKS && length < PATH_MAX; hop++) {
        char link[PATH_MAX];
        const ssize_t link_length = readlink(target, link, sizeof link);
        if (link_length <= 0)
            return RECSYS_OK;
        const size_t kept = link[0] == '/' ? 0 : folder_length(target);
        length = (int)kept + rs_format(target + kept, PATH_MAX - kept, "%.*s", (int)link_length, link);
    }
    errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return rs_system_error("cannot write it");
}

/* Closes `descriptor`, whatever happens. */
static recsys_status write_and_close(const replacement *job, int descriptor, bool sync)
{
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        const recsys_status status = rs_system_error("cannot write it");
        close(descriptor);
        return status;
    }
    recsys_status status = job->write_contents(stream, job->context);
    if (status == RECSYS_OK && (fflush(stream) != 0 || ferror(stream) || (sync && fsync(descriptor) != 0)))
        status = rs_system_error("cannot write it");
    if (fclose(stream) != 0 && status == RECSYS_OK)
        status = rs_system_error("cannot write it");
    return status;
}

/* Only root can give a file away, and only a member to a group. A group that the file falls to instead gains nothing.
 */
static bool inherit_access(int descriptor, const struct stat *old)
{
    const bool same_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    const mode_t group_limit = same_group ? S_IRWXG : (old->st_mode & S_IRWXO) << 3;
    /* File systems without permissions, such as FAT, answer EPERM. */
    return fchmod(descriptor, old->st_mode & (S_IRWXU | group_limit | S_IRWXO)) == 0 || errno == EPERM;
}

static int create_temporary(int folder, mode_t mode, char name[TEMPORARY_NAME_SIZE])
{
    static atomic_uint serial;
    for (;;) {
        rs_format(name, TEMPORARY_NAME_SIZE, ".recsys-%d-%u.tmp", (int)getpid(), serial++);
        const int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

static recsys_status fill_temporary(const replacement *job, int descriptor)
{
    if (!job->old || inherit_access(descriptor, job->old))
        return write_and_close(job, descriptor, true);
    const recsys_status status = rs_system_error("cannot keep its permissions");
    close(descriptor);
    return status;
}

static recsys_status replace_in_folder(const replacement *job, int folder, const char *name)
{
    char temporary[TEMPORARY_NAME_SIZE];
    const int descriptor = create_temporary(folder, job->old ? S_IRUSR | S_IWUSR : DEFFILEMODE, temporary);
    if (descriptor < 0)
        return rs_system_error("cannot make a file in its folder");

    recsys_status status = fill_temporary(job, descriptor);
    if (status == RECSYS_OK && renameat(folder, temporary, folder, name) != 0)
        status = rs_system_error("cannot replace it");
    if (status != RECSYS_OK) {
        unlinkat(folder, temporary, 0);
        return status;
    }
    /* EINVAL: this file system does not sync folders. */
    return fsync(folder) == 0 || errno == EINVAL ? RECSYS_OK : rs_system_error("saved, but cannot sync its folder");
}

static recsys_status replace_regular_file(const replacement *job, const char *path)
{
    /* A rename would pass over the old file's write protection. */
    if (job->old && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return rs_system_error("cannot write it");

    char target[PATH_MAX], folder_path[PATH_MAX + 1];
    RS_TRY(follow_links(path, target));
    const size_t length = folder_length(target);
    rs_format(folder_path, sizeof folder_path, "%.*s.", (int)length, target);
    const int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return rs_system_error("cannot open its folder");
    const recsys_status status = replace_in_folder(job, folder, target + length);
    close(folder);
    return status;
}

static recsys_status write_special_file(const replacement *job, const char *path)
{
    const int descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return descriptor < 0 ? rs_system_error("cannot write it") : write_and_close(job, descriptor, false);
}

recsys_status rs_replace_file(const char *path, rs_write_fn write_contents, const void *context)
{
    RS_REQUIRE(path);
    if (!*path)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "path is empty");
    struct stat old;
    const replacement job = {write_contents, context, stat(path, &old) == 0 ? &old : NULL};
    const bool is_special = job.old && !S_ISREG(old.st_mode);
    return rs_in_file(path, is_special ? write_special_file(&job, path) : replace_regular_file(&job, path));
}
