#include "store/replace.h"

#include "core/format.h"
#include "store/access.h"
#include "store/system_error.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40, TEMPORARY_NAME_SIZE = 64, PROC_FILE_SYSTEM = 0x9fa0 };

typedef struct {
    rs_write_fn write_contents;
    const void *context;
    const struct stat *old; /* NULL if there is no old file */
    char target[PATH_MAX];  /* where the links lead */
    bool is_descriptor;     /* the target is a link such as /proc/self/fd/1, which stands for an open file */
} replacement;

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static const char *folder_of(const char *path, char folder[PATH_MAX + 1])
{
    rs_format(folder, PATH_MAX + 1, "%.*s.", (int)folder_length(path), path);
    return folder;
}

/* Unlike realpath, this follows a link to a file that is yet to be made, and stops at one to an open file. */
static recsys_status follow_links(replacement *job, const char *path)
{
    char *target = job->target;
    int length = rs_format(target, PATH_MAX, "%s", path);
    for (int hop = 0; hop < MAX_LINKS && length < PATH_MAX; hop++) {
        char link[PATH_MAX + 1];
        struct statfs system;
        const bool is_in_proc = statfs(folder_of(target, link), &system) == 0 && system.f_type == PROC_FILE_SYSTEM;
        const ssize_t link_length = readlink(target, link, PATH_MAX);
        job->is_descriptor = is_in_proc && link_length > 0;
        if (link_length <= 0 || is_in_proc)
            return RECSYS_OK;
        const size_t kept = link[0] == '/' ? 0 : folder_length(target);
        length = (int)kept + rs_format(target + kept, PATH_MAX - kept, "%.*s", (int)link_length, link);
    }
    errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return rs_system_error("cannot write it");
}

/* Passes on the status of the writing, unless it is the closing that fails. */
static recsys_status close_after(recsys_status status, int descriptor)
{
    return close(descriptor) != 0 && status == RECSYS_OK ? rs_system_error("cannot write it") : status;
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
    if (job->old)
        RS_TRY(rs_inherit_access(descriptor, job->target, job->old));
    RS_TRY(rs_write_to_descriptor(descriptor, job->write_contents, job->context));
    return fsync(descriptor) == 0 ? RECSYS_OK : rs_system_error("cannot write it");
}

/* Only those who may list a folder can sync it (EACCES), and only on some file systems (EINVAL). */
static recsys_status sync_folder(int folder)
{
    const int listing = openat(folder, ".", O_RDONLY | O_CLOEXEC);
    const bool is_done = listing < 0 ? errno == EACCES : fsync(listing) == 0 || errno == EINVAL;
    const recsys_status status = is_done ? RECSYS_OK : rs_system_error("saved, but cannot sync its folder");
    return listing < 0 ? status : close_after(status, listing);
}

static recsys_status replace_in_folder(const replacement *job, int folder, const char *name)
{
    char temporary[TEMPORARY_NAME_SIZE];
    const int descriptor = create_temporary(folder, job->old ? 0600 : 0666, temporary);
    if (descriptor < 0)
        return rs_system_error("cannot make a file in its folder");

    recsys_status status = close_after(fill_temporary(job, descriptor), descriptor);
    if (status == RECSYS_OK && renameat(folder, temporary, folder, name) != 0)
        status = rs_system_error("cannot replace it");
    if (status == RECSYS_OK)
        return sync_folder(folder);
    unlinkat(folder, temporary, 0);
    return status;
}

static recsys_status replace_regular_file(const replacement *job)
{
    /* A rename would pass over the old file's write protection. */
    if (job->old && faccessat(AT_FDCWD, job->target, W_OK, AT_EACCESS) != 0)
        return rs_system_error("cannot write it");

    char folder_path[PATH_MAX + 1];
    const int folder = open(folder_of(job->target, folder_path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return rs_system_error("cannot open its folder");
    return close_after(replace_in_folder(job, folder, job->target + folder_length(job->target)), folder);
}

/* One of this process's descriptors is used as it is: opening it anew would lose its place, and fails for a socket. */
static recsys_status write_in_place(const replacement *job)
{
    struct stat own;
    int descriptor = (int)strtol(job->target + folder_length(job->target), NULL, 10);
    if (job->is_descriptor && fstat(descriptor, &own) == 0 && own.st_dev == job->old->st_dev &&
        own.st_ino == job->old->st_ino)
        return rs_write_to_descriptor(descriptor, job->write_contents, job->context);

    do
        descriptor = open(job->target, O_WRONLY | O_NOCTTY | O_CLOEXEC | (job->is_descriptor ? O_APPEND : 0));
    while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0)
        return rs_system_error("cannot write it");
    return close_after(rs_write_to_descriptor(descriptor, job->write_contents, job->context), descriptor);
}

recsys_status rs_replace_file(const char *path, rs_write_fn write_contents, const void *context)
{
    RS_REQUIRE(path);
    if (!*path)
        return rs_fail(RECSYS_ERROR_ARGUMENT, "path is empty");
    struct stat old;
    replacement job = {write_contents, context, stat(path, &old) == 0 ? &old : NULL};
    RS_TRY(rs_in_file(path, follow_links(&job, path)));
    const bool is_in_place = job.old && (job.is_descriptor || !S_ISREG(old.st_mode));
    return rs_in_file(path, is_in_place ? write_in_place(&job) : replace_regular_file(&job));
}
