#include "support/entries.h"

#include "core/text.h"
#include "urm/urm.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static recsys_status read_text(const char *text, const char *options, recsys_urm **out)
{
    const int file = memfd_create("text", 0);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    char path[32];
    rs_format(path, sizeof path, "/proc/self/fd/%d", file);
    const recsys_status status = recsys_urm_read(path, with("%s", options), out);
    close(file);
    return status;
}

recsys_urm *urm_from_text(const char *text, const char *options)
{
    recsys_urm *urm = NULL;
    assert_ok(read_text(text, options, &urm));
    return urm;
}

static void append_label(rs_text *text, const char *before, const char *id, int32_t index)
{
    assert_ok(id ? rs_text_append(text, "%s%s", before, id) : rs_text_append(text, "%s%d", before, index));
}

const char *entries_taking(recsys_urm *urm)
{
    static rs_text text;
    const rs_csr *ratings = &urm->ratings;
    text.length = 0;
    assert_ok(rs_text_append(&text, "%s", ""));
    for (int32_t user = 0; user < ratings->n_rows; user++) {
        for (int64_t k = ratings->offsets[user]; k < ratings->offsets[user + 1]; k++) {
            append_label(&text, k > 0 ? " " : "", recsys_urm_user_id(urm, user), user);
            append_label(&text, ":", recsys_urm_item_id(urm, ratings->columns[k]), ratings->columns[k]);
            assert_ok(rs_text_append(&text, "=%.7g", rs_csr_value(ratings, k)));
            if (urm->times)
                assert_ok(rs_text_append(&text, "@%.14g", urm->times[k]));
        }
    }
    recsys_urm_free(urm);
    return text.bytes;
}

void check_reads(const char *text, const char *options, const char *expected, const char *file, int line)
{
    recsys_urm *urm = NULL;
    const char *actual = read_text(text, options, &urm) == RECSYS_OK ? entries_taking(urm) : recsys_last_error();
    if (strcmp(actual, expected) != 0)
        print_error("reading:\n%.300s\n", text);
    _assert_string_equal(actual, expected, file, line);
}

recsys_status try_reading(const char *text, const char *options)
{
    recsys_urm *urm = NULL;
    const recsys_status status = read_text(text, options, &urm);
    assert_true((status == RECSYS_OK) == (urm != NULL));
    recsys_urm_free(urm);
    return status;
}
