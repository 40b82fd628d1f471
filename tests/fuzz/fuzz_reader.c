/* An input is a line of options and then a text file. With the line "karypis" the file is a model, and after a form
 * feed its item map. Options after the word "catalogue" read a catalogue. */
#include "catalogue/catalogue.h"
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    char path[32];
} memory_file;

static memory_file file_of(const char *start, const char *end)
{
    memory_file file = {memfd_create("input", 0)};
    REQUIRE(write(file.descriptor, start, (size_t)(end - start)) == end - start);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static void import_model(const char *start, const char *end)
{
    const char *feed = memchr(start, '\f', (size_t)(end - start));
    const memory_file weights = file_of(start, feed ? feed : end), map = file_of(feed ? feed + 1 : end, end);
    recsys_slim *model = NULL;
    recsys_slim_import_karypis(weights.path, feed ? map.path : NULL, &model);
    exercise_slim(model);
    close(weights.descriptor);
    close(map.descriptor);
}

static void read_ratings(const char *options_text, const char *start, const char *end)
{
    recsys_options *options = NULL;
    if (recsys_options_parse(options_text, &options) != RECSYS_OK)
        return;
    recsys_options_set(options, "threads", "1");
    const memory_file file = file_of(start, end);
    recsys_urm *urm = NULL;
    const recsys_status status = recsys_urm_read(file.path, options, &urm);
    REQUIRE((status == RECSYS_OK) == (urm != NULL) && status != RECSYS_ERROR_MEMORY);
    exercise_urm(urm);
    close(file.descriptor);
    recsys_options_free(options);
}

static void read_catalogue(const char *options_text, const char *start, const char *end)
{
    recsys_options *options = NULL;
    if (recsys_options_parse(options_text, &options) != RECSYS_OK)
        return;
    const memory_file file = file_of(start, end);
    recsys_catalogue *catalogue = NULL;
    if (recsys_catalogue_read(file.path, options, &catalogue) == RECSYS_OK) {
        const rs_axis items = {recsys_catalogue_n_items(catalogue), catalogue->item_ids};
        rs_features first, again;
        REQUIRE(rs_catalogue_features(catalogue, items, NULL, &first) == RECSYS_OK);
        REQUIRE(rs_catalogue_features(catalogue, items, first.names, &again) == RECSYS_OK);
        rs_features_free(&first);
        rs_features_free(&again);
    }
    recsys_catalogue_free(catalogue);
    close(file.descriptor);
    recsys_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_from(data, size);
    char *line_end = memchr(text, '\n', size);
    if (line_end) {
        *line_end = '\0';
        if (strcmp(text, "karypis") == 0)
            import_model(line_end + 1, text + size);
        else if (strncmp(text, "catalogue", strlen("catalogue")) == 0)
            read_catalogue(text + strlen("catalogue"), line_end + 1, text + size);
        else
            read_ratings(text, line_end + 1, text + size);
    }
    free(text);
    return 0;
}
