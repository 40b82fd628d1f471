#include "store/store.h"

#include "store/origin.h"
#include "store/system_error.h"

#include <recsys/store.h>

#include <unistd.h>

typedef struct {
    bool mmap;
    rs_run run;
} load_settings;

static const rs_option rows[] = {
    {"mmap", RS_BOOLEAN, offsetof(load_settings, mmap), "false",
     "Map the file instead of copying it, so that processes share its memory"},
    RS_THREADS_OPTION(load_settings, run, "auto"),
    RS_SIMD_OPTION(load_settings, run),
};
static const recsys_option_table table = {"loading", rows, RS_COUNT(rows)};

const recsys_option_table *recsys_load_options(void)
{
    return &table;
}

static recsys_status read_settings(const recsys_options *options, load_settings *settings)
{
    RS_TRY(rs_options_read(options, &table, settings));
    return rs_run_prepare(&settings->run, options);
}

static recsys_status unpack(const rs_codec *codec, const rs_origin *origin, const load_settings *settings,
                            rs_header *header, void *out)
{
    const rs_contents *contents = &header->contents;
    if (codec->kind && contents->kind != codec->kind)
        return rs_fail(RECSYS_ERROR_FORMAT, "it holds a recsys_%s, not a recsys_%s", rs_kind_name(contents->kind),
                       rs_kind_name(codec->kind));

    rs_loaded file = {.contents = contents, .run = settings->run};
    RS_TRY(rs_origin_fetch(origin, settings->mmap, &settings->run, header, &file.storage));
    const recsys_status status = codec->unpack(&file, out);
    rs_storage_release(file.storage);
    return status;
}

static recsys_status load(const rs_codec *codec, const rs_origin *origin, const load_settings *settings, void *out)
{
    rs_header *header = NULL;
    RS_TRY(rs_origin_header(origin, &header));
    const recsys_status status = unpack(codec, origin, settings, header, out);
    rs_free(header);
    return status;
}

recsys_status rs_store_load(const rs_codec *codec, const char *path, const recsys_options *options, void *out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(path);
    RS_REQUIRE(out);
    load_settings settings = {0};
    RS_TRY(read_settings(options, &settings));
    rs_origin origin;
    RS_TRY(rs_in_file(path, rs_origin_open(path, &origin)));
    const recsys_status status = load(codec, &origin, &settings, out);
    close(origin.descriptor);
    return rs_in_file(path, status);
}

recsys_status rs_store_load_buffer(const rs_codec *codec, const void *buffer, int64_t size,
                                   const recsys_options *options, void *out)
{
    RS_MASK_TRAPS;
    RS_REQUIRE(out);
    load_settings settings = {0};
    RS_TRY(read_settings(options, &settings));
    if (settings.mmap)
        return rs_fail(RECSYS_ERROR_OPTION, "option mmap does not apply to a buffer");
    rs_origin origin;
    RS_TRY(rs_origin_from_memory(buffer, size, &origin));
    return rs_in_file("the buffer", load(codec, &origin, &settings, out));
}

static recsys_status read_kind(const rs_origin *origin, int32_t *kind)
{
    rs_header *header = NULL;
    RS_TRY(rs_origin_header(origin, &header));
    *kind = header->contents.kind;
    rs_free(header);
    return RECSYS_OK;
}

recsys_status recsys_file_kind(const char *path, int32_t *kind)
{
    RS_REQUIRE(path);
    RS_REQUIRE(kind);
    rs_origin origin;
    RS_TRY(rs_in_file(path, rs_origin_open(path, &origin)));
    const recsys_status status = read_kind(&origin, kind);
    close(origin.descriptor);
    return rs_in_file(path, status);
}

recsys_status recsys_buffer_kind(const void *buffer, int64_t size, int32_t *kind)
{
    RS_REQUIRE(kind);
    rs_origin origin;
    RS_TRY(rs_origin_from_memory(buffer, size, &origin));
    return rs_in_file("the buffer", read_kind(&origin, kind));
}
