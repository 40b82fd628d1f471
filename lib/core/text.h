/* Text that grows, and lists of words. */
#ifndef RS_CORE_TEXT_H
#define RS_CORE_TEXT_H

#include <recsys/core.h>

#include "core/format.h"

#include <stdbool.h>

/* A macro's value, as a string literal. */
#define RS_TEXT_OF(macro) RS_QUOTED(macro)
#define RS_QUOTED(words) #words

/* Starts zeroed; `bytes` ends in NUL after any append, and is freed with rs_free. */
typedef struct {
    char *bytes;
    int64_t length, capacity;
} rs_text;

__attribute__((format(printf, 2, 3))) recsys_status rs_text_append(rs_text *text, const char *format, ...);

/* The position of `word` in `list` ("a|b|c"), whatever its case; -1 if it is not there. */
int32_t rs_find_word(const char *list, const char *word);
int32_t rs_find_bytes(const char *list, const char *word, size_t word_length);

/* A copy of `text`, to be freed with rs_free; NULL, with the error message set, if there is no memory. */
char *rs_copy_text(const char *text);

#endif
