/* An input is a saved file. Its checksum is put right first, or no change would get past it. */
#include "fuzz/fuzz.h"
#include "support/reseal.h"

#include <stdlib.h>

static void load(const char *bytes, int64_t size, int32_t kind)
{
    recsys_urm *urm = NULL;
    recsys_slim *slim = NULL;
    recsys_mf *mf = NULL;
    const recsys_status status = kind == RECSYS_FILE_URM    ? recsys_urm_load_buffer(bytes, size, NULL, &urm)
                                 : kind == RECSYS_FILE_SLIM ? recsys_slim_load_buffer(bytes, size, NULL, &slim)
                                                            : recsys_mf_load_buffer(bytes, size, NULL, &mf);
    REQUIRE((status == RECSYS_OK) == (urm || slim || mf));
    REQUIRE(status != RECSYS_ERROR_MEMORY);
    exercise_urm(urm);
    exercise_slim(slim);
    exercise_mf(mf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = text_from(data, size);
    reseal(bytes, size);
    int32_t kind = 0;
    if (recsys_buffer_kind(bytes, (int64_t)size, &kind) == RECSYS_OK)
        load(bytes, (int64_t)size, kind);
    free(bytes);
    return 0;
}
