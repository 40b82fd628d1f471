/* A file is replaced whole or not at all. */
#include "core/text.h"
#include "store/replace.h"
#include "support/check.h"
#include "support/saved.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static recsys_status write_text(FILE *stream, const void *text)
{
    fputs(text, stream);
    return RECSYS_OK;
}

static recsys_status write_then_fail(FILE *stream, const void *text)
{
    fputs(text, stream);
    return rs_fail(RECSYS_ERROR_DATA, "no more to write");
}

static recsys_status write_then_die(FILE *stream, const void *text)
{
    fputs(text, stream);
    fflush(stream);
    return raise(SIGKILL);
}

static void assert_no_temporary_file(void)
{
    glob_t found;
    assert_int_equal(glob(".recsys-*", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static struct stat status_of(const char *path)
{
    struct stat file;
    assert_int_equal(lstat(path, &file), 0);
    return file;
}

/* Fails unless the child exits with 0. */
static void assert_succeeds(pid_t child)
{
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
}

static const char *path_of(const char *folder, int descriptor)
{
    static char path[64];
    rs_format(path, sizeof path, "%s/%d", folder, descriptor);
    return path;
}

/* Root may do anything, so it becomes another user. */
static void replace_as_a_user(const char *path, const char *text)
{
    assert_int_equal(chmod(".", 0711), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit((geteuid() == 0 && (setgid(65534) || setuid(65534))) || rs_replace_file(path, write_text, text));
    assert_succeeds(child);
}

TEST(a_failed_writer_leaves_the_old_file_or_none)
{
    assert_fails(rs_replace_file("failed", write_then_fail, "new"), RECSYS_ERROR_DATA, "failed: no more to write");
    assert_int_not_equal(access("failed", F_OK), 0);
    assert_ok(rs_replace_file("failed", write_text, "old"));
    assert_fails(rs_replace_file("failed", write_then_fail, "new"), RECSYS_ERROR_DATA, NULL);
    assert_holds("failed", "old");
    assert_no_temporary_file();
}

/* A limit on the size of files makes writes fail part-way, as a full disk does. */
TEST(a_save_that_runs_out_of_room_leaves_the_old_file)
{
    recsys_urm *urm = sample_urm(600, 200, 0.3, true, 1);
    int64_t size = 0;
    assert_ok(recsys_urm_save_buffer(urm, NULL, 0, NULL, &size));
    assert_ok(rs_replace_file("full", write_text, "old"));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);

    const int64_t rooms[] = {0, 100, size / 2, size - 1};
    for (int k = 0; k < 4; k++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)rooms[k], usual.rlim_max});
        const recsys_status status = recsys_urm_save(urm, "full");
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_fails(status, RECSYS_ERROR_IO, "full: cannot write it: File too large");
        assert_holds("full", "old");
        assert_no_temporary_file();
    }
    recsys_urm_free(urm);
}

TEST(a_kill_leaves_the_old_file)
{
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_ok(rs_replace_file("folder/killed", write_text, "old"));
    const pid_t child = fork();
    if (child == 0)
        _exit(rs_replace_file("folder/killed", write_then_die, "new"));
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_true(WIFSIGNALED(outcome));
    assert_holds("folder/killed", "old");
}

TEST(permissions_follow_the_umask_and_then_the_old_file)
{
    const mode_t usual = umask(027);
    assert_ok(rs_replace_file("private", write_text, "old"));
    assert_int_equal(status_of("private").st_mode & 0777, 0640);
    const mode_t modes[] = {0600, 0664};
    for (int k = 0; k < 2; k++) {
        assert_int_equal(chmod("private", modes[k]), 0);
        assert_ok(rs_replace_file("private", write_text, "new"));
        assert_int_equal(status_of("private").st_mode & 0777, modes[k]);
    }
    umask(usual);
}

TEST(root_keeps_the_owner_and_others_respect_write_protection)
{
    assert_ok(rs_replace_file("owned", write_text, "old"));
    if (geteuid() == 0) {
        assert_int_equal(chown("owned", 1234, 5678), 0);
        assert_ok(rs_replace_file("owned", write_text, "new"));
        assert_true(status_of("owned").st_uid == 1234 && status_of("owned").st_gid == 5678);
    } else {
        assert_int_equal(chmod("owned", 0444), 0);
        assert_fails(rs_replace_file("owned", write_text, "new"), RECSYS_ERROR_IO, "Permission denied");
    }
}

#define ACL "system.posix_acl_access"

/* What `chmod 600; setfacl -m u:4321:r,g::GROUP` leaves. */
typedef struct {
    uint32_t words[11];
} access_list;

static access_list list_with(uint32_t group)
{
    const uint32_t none = UINT32_MAX;
    return (access_list){
        {2, 1 | 6 << 16, none, 2 | 4 << 16, 4321, 4 | group << 16, none, 16 | 4 << 16, none, 32, none}};
}

static void set_list(const char *path, const char *attribute, access_list list)
{
    if (setxattr(path, attribute, &list, sizeof list, 0) != 0)
        skip(); /* this file system has none */
}

static void assert_has_list(const char *path, access_list expected)
{
    access_list list;
    assert_int_equal(getxattr(path, ACL, &list, sizeof list), sizeof list);
    assert_memory_equal(&list, &expected, sizeof list);
}

TEST(an_access_control_list_is_neither_lost_nor_gained)
{
    assert_int_equal(mkdir("lists", 0700), 0);
    assert_ok(rs_replace_file("lists/with", write_text, "old"));
    assert_ok(rs_replace_file("lists/without", write_text, "old"));
    set_list("lists/with", ACL, list_with(0));
    set_list("lists", "system.posix_acl_default", list_with(4));

    assert_ok(rs_replace_file("lists/with", write_text, "new"));
    assert_has_list("lists/with", list_with(0));
    assert_ok(rs_replace_file("lists/without", write_text, "new"));
    assert_int_equal(getxattr("lists/without", ACL, NULL, 0), -1);
}

TEST(a_group_that_the_file_falls_to_gains_nothing)
{
    if (geteuid() != 0)
        skip();
    assert_true(mkdir("open", 0) == 0 && chmod("open", 0777) == 0);
    const char *paths[] = {"open/plain", "open/listed"};
    for (int k = 0; k < 2; k++) {
        assert_ok(rs_replace_file(paths[k], write_text, "old"));
        assert_true(chown(paths[k], 65534, 5678) == 0 && chmod(paths[k], 0640) == 0);
    }
    replace_as_a_user("open/plain", "new");
    assert_int_equal(status_of("open/plain").st_mode & 0777, 0600);
    set_list("open/listed", ACL, list_with(4));
    replace_as_a_user("open/listed", "new");
    assert_has_list("open/listed", list_with(0));
}

TEST(a_folder_that_cannot_be_listed_takes_files)
{
    assert_true(mkdir("drop", 0) == 0 && chmod("drop", 0333) == 0);
    replace_as_a_user("drop/file", "old");
    replace_as_a_user("drop/file", "new");
    assert_int_equal(chmod("drop", 0700), 0);
    assert_holds("drop/file", "new");
}

TEST(standard_output_that_is_a_log_is_added_to)
{
    assert_ok(rs_replace_file("log", write_text, "before "));
    const pid_t child = fork();
    if (child == 0)
        _exit(dup2(open("log", O_WRONLY | O_APPEND), STDOUT_FILENO) < 0 ||
              rs_replace_file("/dev/stdout", write_text, "during ") || write(STDOUT_FILENO, "after", 5) != 5);
    assert_succeeds(child);
    assert_holds("log", "before during after");
}

TEST(a_descriptor_is_written_to_at_its_place)
{
    const int file = open("opened", O_RDWR | O_CREAT, 0600);
    assert_ok(rs_replace_file(path_of("/dev/fd", file), write_text, "one "));
    assert_ok(rs_replace_file(path_of("/proc/self/fd", file), write_text, "two "));
    assert_int_equal(write(file, "three", 5), 5);
    assert_holds("opened", "one two three");
    close(file);
    assert_fails(rs_replace_file(path_of("/dev/fd", file), write_text, ""), RECSYS_ERROR_IO, "/dev/fd/");

    const int read_only = open("opened", O_RDONLY);
    assert_fails(rs_replace_file(path_of("/dev/fd", read_only), write_text, "lost"), RECSYS_ERROR_IO, "cannot write");
    assert_holds("opened", "one two three");
    close(read_only);

    int ends[2];
    char text[16] = "";
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_ok(rs_replace_file(path_of("/dev/fd", ends[0]), write_text, "through"));
    assert_int_equal(read(ends[1], text, sizeof text), 7);
    close(ends[0]);
    close(ends[1]);
}

TEST(a_closed_pipe_is_an_error_and_signals_are_left_as_they_were)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    assert_fails(rs_replace_file(path_of("/dev/fd", ends[1]), write_text, "lost"), RECSYS_ERROR_IO, "Broken pipe");
    sigset_t signals;
    pthread_sigmask(SIG_BLOCK, NULL, &signals);
    assert_false(sigismember(&signals, SIGPIPE));

    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    raise(SIGPIPE);
    assert_fails(rs_replace_file(path_of("/dev/fd", ends[1]), write_text, "lost"), RECSYS_ERROR_IO, "Broken pipe");
    assert_int_equal(sigtimedwait(&signals, NULL, &(struct timespec){0}), SIGPIPE);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    close(ends[1]);
}

static void do_nothing(int number)
{
    (void)number;
}

TEST(a_slow_pipe_gets_everything_through_signals_whether_or_not_it_blocks)
{
    enum { SIZE = 1 << 20 };
    char *text = memset(calloc(SIZE + 1, 1), 'x', SIZE);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
        int ends[2];
        assert_true(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, flags) == 0);
        const pid_t child = fork();
        if (child == 0) {
            close(ends[1]);
            usleep(20000);
            _exit(fread(text, 1, SIZE + 1, fdopen(ends[0], "r")) != SIZE);
        }
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
        const recsys_status status = rs_replace_file(path_of("/dev/fd", ends[1]), write_text, text);
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
        close(ends[0]);
        close(ends[1]);
        assert_ok(status);
        assert_succeeds(child);
    }
    free(text);
}

TEST(symbolic_links_are_followed)
{
    assert_int_equal(mkdir("links", 0700), 0);
    assert_int_equal(symlink("../target", "links/near"), 0);
    assert_int_equal(symlink("links/near", "far"), 0);
    assert_ok(rs_replace_file("far", write_text, "made"));
    assert_holds("target", "made");
    assert_ok(rs_replace_file("far", write_text, "replaced"));
    assert_holds("target", "replaced");
    assert_true(S_ISLNK(status_of("far").st_mode) && S_ISLNK(status_of("links/near").st_mode));

    assert_int_equal(symlink("loop", "loop"), 0);
    assert_fails(rs_replace_file("loop", write_text, "new"), RECSYS_ERROR_IO, "symbolic links");
}

TEST(a_pipe_is_written_to_and_stays_a_pipe)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(rs_replace_file("pipe", write_text, "through"));
    char text[16] = "";
    assert_int_equal(read(reader, text, sizeof text), 7);
    assert_string_equal(text, "through");
    assert_true(S_ISFIFO(status_of("pipe").st_mode));
    close(reader);
}

TEST(bad_paths_are_named)
{
    char name[5000] = "";
    memset(name, 'x', sizeof name - 1);
    assert_fails(rs_replace_file(name, write_text, ""), RECSYS_ERROR_IO, "too long");
    name[255] = '\0';
    assert_ok(rs_replace_file(name, write_text, ""));
    assert_fails(rs_replace_file("", write_text, ""), RECSYS_ERROR_ARGUMENT, "empty");
    assert_fails(rs_replace_file(".", write_text, ""), RECSYS_ERROR_IO, "Is a directory");
    assert_fails(rs_replace_file("absent/file", write_text, ""), RECSYS_ERROR_IO,
                 "absent/file: cannot open its folder");
    assert_no_temporary_file();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_writer_leaves_the_old_file_or_none),
        cmocka_unit_test(a_save_that_runs_out_of_room_leaves_the_old_file),
        cmocka_unit_test(a_kill_leaves_the_old_file),
        cmocka_unit_test(permissions_follow_the_umask_and_then_the_old_file),
        cmocka_unit_test(root_keeps_the_owner_and_others_respect_write_protection),
        cmocka_unit_test(an_access_control_list_is_neither_lost_nor_gained),
        cmocka_unit_test(a_group_that_the_file_falls_to_gains_nothing),
        cmocka_unit_test(a_folder_that_cannot_be_listed_takes_files),
        cmocka_unit_test(standard_output_that_is_a_log_is_added_to),
        cmocka_unit_test(a_descriptor_is_written_to_at_its_place),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_signals_are_left_as_they_were),
        cmocka_unit_test(a_slow_pipe_gets_everything_through_signals_whether_or_not_it_blocks),
        cmocka_unit_test(symbolic_links_are_followed),
        cmocka_unit_test(a_pipe_is_written_to_and_stays_a_pipe),
        cmocka_unit_test(bad_paths_are_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
