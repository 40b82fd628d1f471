/* Writing to a descriptor, whatever it leads to, without harm to the host. */
#ifndef RS_STORE_STREAM_H
#define RS_STORE_STREAM_H

#include "core/status.h"

#include <stdio.h>

/* Writes the contents. It need not check its writes: that is done afterwards. */
typedef recsys_status (*rs_write_fn)(FILE *stream, const void *context);

/* Carries on after a signal, and waits for a full pipe even if it does not block. A closed pipe or the limit on a
 * file's size gives an error, and no signal. The descriptor stays open. */
recsys_status rs_write_to_descriptor(int descriptor, rs_write_fn write_contents, const void *context);

#endif
