/* A file is replaced whole or not at all. */
#include "store/replace.h"
#include "support/check.h"
#include "support/saved.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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
    signal(SIGXFSZ, SIG_IGN);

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
        cmocka_unit_test(symbolic_links_are_followed),
        cmocka_unit_test(a_pipe_is_written_to_and_stays_a_pipe),
        cmocka_unit_test(bad_paths_are_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
