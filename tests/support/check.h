/* CMocka, and the assertions that every test uses. */
#ifndef TEST_SUPPORT_CHECK_H
#define TEST_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <recsys/options.h>

/* Declares a test, whose CMocka state goes unused. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) check_status(call, RECSYS_OK, NULL, __FILE__, __LINE__)
/* The call fails with `status`, and its message contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
/* In double precision; NaN is near nothing. */
#define assert_near(actual, expected, margin) check_near(actual, expected, margin, __FILE__, __LINE__)

void check_status(recsys_status actual, recsys_status expected, const char *words, const char *file, int line);
void check_near(double actual, double expected, double margin, const char *file, int line);

/* Options from printf-style text. They last for this thread's next seven calls, and must not be freed. */
__attribute__((format(printf, 1, 2))) recsys_options *with(const char *format, ...);

#endif
