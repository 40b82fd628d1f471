/* URMs read from text, and written out again as text that a test can spell. */
#ifndef TEST_SUPPORT_ENTRIES_H
#define TEST_SUPPORT_ENTRIES_H

#include "support/check.h"

#include <recsys/urm.h>

/* Fails the test unless the text reads. */
recsys_urm *urm_from_text(const char *text, const char *options);

/* The entries in order, as "user:item=value@time user:item=value@time", with indices where there are no ids. It frees
 * the URM, and the result lasts until the next call. */
const char *entries_taking(recsys_urm *urm);

#define assert_entries(urm, expected) assert_string_equal(entries_taking(urm), expected)
#define assert_reads(text, options, expected) check_reads(text, options, expected, __FILE__, __LINE__)
#define assert_refuses(text, options, status, words) assert_fails(try_reading(text, options), status, words)

void check_reads(const char *text, const char *options, const char *expected, const char *file, int line);
recsys_status try_reading(const char *text, const char *options);

#endif
