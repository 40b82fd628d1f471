/* Borrowed bytes that need not end in a NUL. */
#ifndef RS_URM_SPAN_H
#define RS_URM_SPAN_H

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t length;
} rs_span;

/* The format and the arguments that quote the start of a span in a message. */
#define RS_SPAN "\"%.*s\""
#define RS_SHOW(span) rs_shown_length(span), (span).bytes

/* Up to 60 bytes of one line, without splitting a UTF-8 character. */
static inline int rs_shown_length(rs_span span)
{
    size_t length = 0;
    while (length < span.length && length < 60 && span.bytes[length] != '\n' && span.bytes[length] != '\r')
        length++;
    while (length > 0 && length < span.length && (span.bytes[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}

/* NULL gives an empty span. */
static inline rs_span rs_span_of(const char *string)
{
    return string ? (rs_span){string, strlen(string)} : (rs_span){"", 0};
}

static inline bool rs_spans_equal(rs_span a, rs_span b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

#endif
