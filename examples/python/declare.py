"""declare.py INCLUDE-FOLDER OUTPUT: writes the extension module's C, with every call as the headers declare it."""

import re
import sys
from pathlib import Path

import cffi

# The progress callback is in C, so that a fit never waits for the GIL.
WATCH = """
typedef struct { volatile int64_t done, total; volatile int32_t answer; } watch;
static int32_t note_progress(void *context, int64_t done, int64_t total, double objective)"""
BODY = "{ watch *self = context; self->done = done; self->total = total; return self->answer; }"


def declarations(header: Path, seen: set[Path]) -> str:
    """Those of the headers that it includes come first."""
    if header in seen:
        return ""
    seen.add(header)
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", header.read_text(), flags=re.DOTALL)
    included = [declarations(header.with_name(name), seen) for name in re.findall("#include <recsys/(.+)>", text)]
    return "".join(included) + re.sub("^#.*|RECSYS_API", "", text, flags=re.MULTILINE)


ffi = cffi.FFI()
ffi.cdef(declarations(Path(sys.argv[1], "recsys", "recsys.h"), set()) + WATCH + ";")
ffi.set_source("recsys._binding", "#include <recsys/recsys.h>" + WATCH + BODY)
ffi.emit_c_code(sys.argv[2])
