/* With 1 GB of address space to spare, input past a limit is refused before anything large is allocated. */
#include "core/text.h"
#include "support/check.h"
#include "support/saved.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

enum { MEGABYTE = 1 << 20, MODEST_MEGABYTES = 200 };

const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:quarantine_size_mb=16";
}

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

/* Beyond what is mapped already. */
static int cap_memory(void **state)
{
    char text[64] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    assert_true(sizes && fgets(text, sizeof text, sizes));
    fclose(sizes);
    const rlim_t cap = strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + 1000000000;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}), 0);
    return enter_scratch_folder(state);
}

static int stayed_small(void **state)
{
    (void)state;
    assert_in_range(peak_megabytes(), 0, MODEST_MEGABYTES);
    return 0;
}

/* The caller frees it. */
static char *repeated(const char *before, const char *piece, size_t count, const char *after)
{
    char *text = malloc(strlen(before) + count * strlen(piece) + strlen(after) + 1);
    char *end = stpcpy(text, before);
    for (size_t k = 0; k < count; k++)
        end = stpcpy(end, piece);
    stpcpy(end, after);
    return text;
}

static void check_text(const char *text, const char *options, const char *words)
{
    recsys_urm *urm = NULL;
    bytes_to_file(text, (int64_t)strlen(text), "text");
    const recsys_status status = recsys_urm_read("text", with("%s", options), &urm);
    assert_fails(status, status == RECSYS_ERROR_FORMAT ? status : RECSYS_ERROR_LIMIT, words);
}

TEST(sizes_that_a_text_file_declares)
{
#define BANNER "%%MatrixMarket matrix coordinate real general\n"
    check_text(BANNER "2000000000 2000000000 1\n1 1 1\n", "", "2000000000");
    check_text(BANNER "3000000000 2 1\n1 1 1\n", "", "3000000000");
    check_text(BANNER "9 9 1000000000000\n1 1 1\n", "", "1000000000000");
    check_text("2000000000 2000000000 1\n1 1\n", "format=cluto", "2000000000");
    check_text("1 1 1000000000000\n1 1\n", "format=cluto", "1000000000000");
    check_text("2000000000 1\n", "format=csr", "200000000");
}

TEST(long_ids_and_fields)
{
    char *text = repeated("user,item\na,b\nc,", "d", 4097, "\n");
    check_text(text, "", "4096");
    free(text);
    text = repeated("user,item\na,b\nc,\"", "d\n", (size_t)10 * MEGABYTE, "");
    check_text(text, "", "line 3");
    free(text);
    text = repeated("user,item", ",x", 100000, "\na,b\n");
    check_text(text, "", "1024");
    free(text);
}

/* Gzip files may be joined, so a few megabytes unpack to a line of 2 GB. */
TEST(a_line_that_never_ends)
{
    char *piece = repeated("", "x", MEGABYTE, "");
    gzFile packed = gzopen("piece.gz", "w");
    assert_true(gzputs(packed, piece) == MEGABYTE && gzclose(packed) == Z_OK);
    free(piece);
    const saved_bytes member = bytes_of_file("piece.gz");
    FILE *joined = fopen("line.gz", "wb");
    for (int k = 0; k < 2048; k++)
        fwrite(member.data, 1, (size_t)member.size, joined);
    fclose(joined);
    free(member.data);

    recsys_urm *urm = NULL;
    assert_fails(recsys_urm_read("line.gz", NULL, &urm), RECSYS_ERROR_LIMIT, "line 1");
}

/* A file of 8 GB, nearly all of it a hole, that starts with this header. Frees `json`. */
static void check_header(char *json, recsys_status status, const char *words)
{
    FILE *file = fopen("saved", "wb");
    fwrite(&(uint64_t){strlen(json)}, sizeof(uint64_t), 1, file);
    fputs(json, file);
    fclose(file);
    free(json);
    assert_int_equal(truncate("saved", 8LL << 30), 0);
    recsys_slim *model = NULL;
    assert_fails(recsys_slim_load("saved", NULL, &model), status, words);
}

TEST(sizes_that_a_saved_file_declares)
{
#define METADATA "{\"__metadata__\":{\"format\":\"librecsys\",\"version\":\"1\",\"kind\":\"slim\"}"
#define TENSOR(shape, end) "\":{\"dtype\":\"U8\",\"shape\":[" shape "],\"data_offsets\":[0," end "]}"
    check_header(repeated("{", " ", 70000, "}"), RECSYS_ERROR_FORMAT, "longer than 65536 bytes");
    check_header(repeated("{\"a\":", "[", 60000, ""), RECSYS_ERROR_LIMIT, "nests deeper than 8");
    check_header(repeated(METADATA ",\"", "x", 64, TENSOR("0", "0") "}"), RECSYS_ERROR_LIMIT, "name is longer");
    check_header(strdup(METADATA ",\"x" TENSOR("1000000000000", "1000000000000") "}"), RECSYS_ERROR_FORMAT,
                 "cut short");
    check_header(strdup(METADATA ",\"x" TENSOR("4294967296,4294967296", "0") "}"), RECSYS_ERROR_FORMAT, "shape");
    check_header(strdup(METADATA ",\"x" TENSOR("8", "8") "}"), RECSYS_ERROR_FORMAT, "follow the last tensor");

    rs_text many = {0};
    for (int k = 0; k <= 512; k++)
        assert_ok(rs_text_append(&many, "%s,\"%d" TENSOR("0", "0") "%s", k ? "" : METADATA, k, k < 512 ? "" : "}"));
    check_header(many.bytes, RECSYS_ERROR_LIMIT, "more than 512 tensors");
}

TEST(long_options)
{
    recsys_options *options = NULL;
    char *text = repeated("", "l1=1 ", MEGABYTE, "");
    assert_fails(recsys_options_parse(text, &options), RECSYS_ERROR_LIMIT, NULL);
    free(text);
    rs_text names = {0};
    for (int k = 0; k <= 256; k++)
        assert_ok(rs_text_append(&names, "name%d=1 ", k));
    assert_fails(recsys_options_parse(names.bytes, &options), RECSYS_ERROR_LIMIT, "256");
    free(names.bytes);
}

TEST(models_too_large_to_hold)
{
    enum { SIDE = 600000 }; /* times 4,096 factors, more than 2^31 */
    int32_t *diagonal = malloc(SIDE * sizeof *diagonal);
    for (int32_t k = 0; k < SIDE; k++)
        diagonal[k] = k;
    recsys_urm *urm = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    assert_ok(recsys_urm_from_triplets(SIDE, SIDE, SIDE, diagonal, diagonal, NULL, NULL, NULL, &urm));
    free(diagonal);

    assert_fails(recsys_mf_fit(urm, with("factors=4097"), &mf), RECSYS_ERROR_OPTION, "4096");
    assert_fails(recsys_mf_fit(urm, with("threads=4097"), &mf), RECSYS_ERROR_OPTION, "4096");
    assert_fails(recsys_mf_fit(urm, with("factors=4096 threads=2"), &mf), RECSYS_ERROR_MEMORY, "memory");
    assert_fails(recsys_slim_fit(urm, with("solver=cholesky threads=2"), &slim), RECSYS_ERROR_MEMORY, "GB");
    recsys_urm_free(urm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(sizes_that_a_text_file_declares, stayed_small),
        cmocka_unit_test_teardown(long_ids_and_fields, stayed_small),
        cmocka_unit_test_teardown(a_line_that_never_ends, stayed_small),
        cmocka_unit_test_teardown(sizes_that_a_saved_file_declares, stayed_small),
        cmocka_unit_test_teardown(long_options, stayed_small),
        cmocka_unit_test_teardown(models_too_large_to_hold, stayed_small),
    };
    return cmocka_run_group_tests(tests, cap_memory, leave_scratch_folder);
}
