/* What the fuzz targets share. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <recsys/recsys.h>

#include <stdbool.h>
#include <stddef.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, so that libFuzzer keeps the input, unless `condition` holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))
_Noreturn void fail(const char *condition);

/* A copy that ends in NUL, to be freed with free. */
char *text_from(const uint8_t *data, size_t size);

/* Each takes a handle, or NULL, and frees it. Whatever the library made must pass the loader's checks once it is
 * saved, and must answer queries with indices in range. */
void exercise_urm(recsys_urm *urm);
void exercise_slim(recsys_slim *model);
void exercise_mf(recsys_mf *model);

#endif
