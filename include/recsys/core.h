/** @file
 *  Status codes, error messages and the library's version.
 *
 *  A call that can fail returns a ::recsys_status, and recsys_last_error() then gives the reason. Its outputs come
 *  last. After a failure no handle has been made, and output arrays hold nothing of use. Inputs are copied or used only
 *  during the call. The caller frees each handle with its `..._free`, which accepts NULL, in any order.
 *
 *  Besides the failures that it names, any call gives ::RECSYS_ERROR_ARGUMENT for a NULL that it does not allow,
 *  ::RECSYS_ERROR_OPTION for a bad option, ::RECSYS_ERROR_MEMORY if an allocation fails, and ::RECSYS_ERROR_CANCELLED
 *  if its progress callback cancels. A call that gives a count or an id takes O(1) time. */
#ifndef RECSYS_CORE_H
#define RECSYS_CORE_H

#include <stdint.h>

/** Marks a function that the library exports. */
#if defined(__GNUC__)
#define RECSYS_API __attribute__((visibility("default")))
#else
#define RECSYS_API
#endif

#define RECSYS_VERSION_MAJOR 0 /**< Major version of these headers. */
#define RECSYS_VERSION_MINOR 2 /**< Minor version of these headers. */
#define RECSYS_VERSION_PATCH 0 /**< Patch version of these headers. */

#ifdef __cplusplus
extern "C" {
#endif

/** The outcome of a call: one of ::recsys_status_code. */
typedef int32_t recsys_status;

/** The values of ::recsys_status. Later versions may add more. */
enum recsys_status_code {
    RECSYS_OK = 0,             /**< The call worked. */
    RECSYS_ERROR_ARGUMENT = 1, /**< An argument is NULL, out of range or at odds with another. */
    RECSYS_ERROR_OPTION = 2,   /**< An option is unknown, malformed, out of range or cannot be honoured. */
    RECSYS_ERROR_DATA = 3,     /**< The ratings cannot be used: a NaN, a repeated pair, nothing to learn from. */
    RECSYS_ERROR_MEMORY = 4,   /**< There is not enough memory. */
    RECSYS_ERROR_IO = 5,       /**< A file could not be opened, read or written. */
    RECSYS_ERROR_FORMAT = 6,   /**< A file is malformed, damaged, ambiguous or of a newer format. */
    RECSYS_ERROR_LIMIT = 7,    /**< The input is past one of the documented limits. */
    RECSYS_ERROR_NUMERIC = 8,  /**< A solver cannot give finite numbers. */
    RECSYS_ERROR_CANCELLED = 9 /**< The progress callback ended the call. */
};

/** Describes the calling thread's latest failure, naming the argument, option or line and the bad value.
 *  @return Text that lasts until this thread's next failure; empty before the first. */
RECSYS_API const char *recsys_last_error(void);

/** The version of the library in use, which may be newer than the headers.
 *  @return Static text such as "0.2.0". */
RECSYS_API const char *recsys_version(void);

/** The instruction set that the option `simd=auto` chooses on this CPU.
 *  @return Static text: "baseline" (SSE2 on x86-64, NEON on 64-bit Arm), "avx2" or "avx512". */
RECSYS_API const char *recsys_simd(void);

#ifdef __cplusplus
}
#endif
#endif
