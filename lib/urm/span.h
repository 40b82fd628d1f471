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
#define RS_SHOW(span) (int)((span).length < 60 ? (span).length : 60), (span).bytes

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
