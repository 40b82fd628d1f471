#include "core/text.h"

#include "core/memory.h"

#include <string.h>

recsys_status rs_text_append(rs_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = rs_vformat(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return rs_fail(RECSYS_ERROR_LIMIT, "a piece of text is longer than 2 GiB");
    RS_TRY(rs_reserve(&text->bytes, &text->capacity, text->length + length + 1, 1));

    va_start(arguments, format);
    text->length += rs_vformat(text->bytes + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return RECSYS_OK;
}

/* Compares ASCII letters without case; strncasecmp would follow the host's locale. */
static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t k = 0; k < length; k++) {
        const int small = a[k] | 0x20;
        if (a[k] != b[k] && (small < 'a' || small > 'z' || small != (b[k] | 0x20)))
            return false;
    }
    return true;
}

int32_t rs_find_bytes(const char *list, const char *word, size_t word_length)
{
    for (int32_t position = 0; *list != '\0'; position++) {
        const size_t length = strcspn(list, "|");
        if (length == word_length && same_letters(list, word, length))
            return position;
        list += length + (list[length] == '|');
    }
    return -1;
}

int32_t rs_find_word(const char *list, const char *word)
{
    return rs_find_bytes(list, word, strlen(word));
}

char *rs_copy_text(const char *text)
{
    return rs_copy(text, (int64_t)strlen(text) + 1, 1);
}
