/* What the library itself needs of the options that a caller made. */
#ifndef RS_CORE_OPTIONS_H
#define RS_CORE_OPTIONS_H

#include "core/memory.h"

#include <recsys/options.h>

/* A handle held by options, which keep it alive. */
typedef struct {
    const char *kind; /* its type's name, such as "recsys_slim" */
    const void *object;
    const rs_references *references;
    void (*release)(void *object); /* its ..._free */
} rs_handle;

typedef struct {
    char *name;
    char *text; /* NULL where the value is a handle */
    rs_handle handle;
} rs_option_entry;

struct recsys_options {
    rs_option_entry *entries;
    int64_t n_entries, capacity;
    recsys_progress_fn progress;
    void *progress_context;
};

/* Sets or replaces an option with a handle; one whose object is NULL removes the option. */
recsys_status rs_options_set_handle(recsys_options *options, const char *name, rs_handle handle);

/* NULL if the caller did not set `name`, or `options` is NULL. */
const rs_option_entry *rs_options_find(const recsys_options *options, const char *name);

#endif
