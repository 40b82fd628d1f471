/* The set of names and values. */
#include "core/options.h"

#include "core/text.h"

#include <string.h>

enum { MAX_NAMES = 256 };

const rs_option_entry *rs_options_find(const recsys_options *options, const char *name)
{
    for (int64_t k = 0; options && k < options->n_entries; k++)
        if (strcmp(options->entries[k].name, name) == 0)
            return &options->entries[k];
    return NULL;
}

static void free_entry(const rs_option_entry *entry)
{
    rs_free(entry->name);
    rs_free(entry->text);
    if (entry->handle.object)
        entry->handle.release((void *)entry->handle.object);
}

static void remove_entry(recsys_options *options, const rs_option_entry *entry)
{
    free_entry(entry);
    options->entries[entry - options->entries] = options->entries[--options->n_entries];
}

static recsys_status append_entry(recsys_options *options, const char *name, const char *text, rs_handle handle)
{
    rs_option_entry entry = {.name = rs_copy_text(name), .text = text ? rs_copy_text(text) : NULL};
    if (!entry.name || (text && !entry.text)) {
        free_entry(&entry);
        return RECSYS_ERROR_MEMORY;
    }
    if (handle.object)
        rs_retain(handle.references);
    entry.handle = handle;
    options->entries[options->n_entries++] = entry;
    return RECSYS_OK;
}

/* The new entry is made before the old one goes, so a failure changes nothing and `text` may be the old value. */
static recsys_status set_entry(recsys_options *options, const char *name, const char *text, rs_handle handle)
{
    RS_REQUIRE(options);
    RS_REQUIRE(name);
    RS_TRY(rs_reserve(&options->entries, &options->capacity, options->n_entries + 1, sizeof *options->entries));
    const rs_option_entry *old = rs_options_find(options, name);
    if (text || handle.object) {
        if (!old && options->n_entries == MAX_NAMES)
            return rs_fail(RECSYS_ERROR_LIMIT, "option '%.64s' is past the limit of %d options", name, MAX_NAMES);
        RS_TRY(append_entry(options, name, text, handle));
    }
    if (old)
        remove_entry(options, old);
    return RECSYS_OK;
}

recsys_status recsys_options_set(recsys_options *options, const char *name, const char *value)
{
    return set_entry(options, name, value, (rs_handle){0});
}

recsys_status recsys_options_set_number(recsys_options *options, const char *name, double value)
{
    RS_MASK_TRAPS;
    char text[RS_NUMBER_SIZE];
    rs_format_number(value, text);
    return recsys_options_set(options, name, text);
}

recsys_status rs_options_set_handle(recsys_options *options, const char *name, rs_handle handle)
{
    return set_entry(options, name, NULL, handle);
}

recsys_status recsys_options_set_progress(recsys_options *options, recsys_progress_fn callback, void *context)
{
    RS_REQUIRE(options);
    options->progress = callback;
    options->progress_context = context;
    return RECSYS_OK;
}

const char *recsys_options_get(const recsys_options *options, const char *name)
{
    const rs_option_entry *entry = name ? rs_options_find(options, name) : NULL;
    return entry ? entry->text : NULL;
}

static recsys_status copy_into(recsys_options *copy, const recsys_options *options)
{
    for (int64_t k = 0; k < options->n_entries; k++)
        RS_TRY(set_entry(copy, options->entries[k].name, options->entries[k].text, options->entries[k].handle));
    return recsys_options_set_progress(copy, options->progress, options->progress_context);
}

recsys_status recsys_options_copy(const recsys_options *options, recsys_options **out)
{
    RS_REQUIRE(out);
    recsys_options *copy = NULL;
    RS_TRY(RS_CALLOC(copy, 1));
    const recsys_status status = options ? copy_into(copy, options) : RECSYS_OK;
    if (status == RECSYS_OK)
        *out = copy;
    else
        recsys_options_free(copy);
    return status;
}

void recsys_options_free(recsys_options *options)
{
    if (!options)
        return;
    for (int64_t k = 0; k < options->n_entries; k++)
        free_entry(&options->entries[k]);
    rs_free(options->entries);
    rs_free(options);
}
