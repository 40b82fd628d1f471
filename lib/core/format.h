/* Numbers to and from text in the C locale, whatever the host's is. */
#ifndef RS_CORE_FORMAT_H
#define RS_CORE_FORMAT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

enum { RS_NUMBER_SIZE = 32 };

/* strtod, vsnprintf and snprintf in the C locale. */
double rs_strtod(const char *text, char **end);
__attribute__((format(printf, 3, 0))) int rs_vformat(char *buffer, size_t size, const char *format, va_list arguments);
__attribute__((format(printf, 3, 4))) int rs_format(char *buffer, size_t size, const char *format, ...);

/* Writes `value` in few digits, but enough to read back as the same double. */
void rs_format_number(double value, char buffer[RS_NUMBER_SIZE]);

/* The same for files: much quicker, for a float too, and with no NUL. Returns the end, under RS_NUMBER_SIZE bytes on.
 */
char *rs_print_number(char *at, double number, bool is_float);

#endif
