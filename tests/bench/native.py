"""Timing loops in C, for calls that are quicker than Python's own overhead."""

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path


@functools.cache
def compiled(name: str) -> ctypes.CDLL:
    """The source file `name` of this folder, built against the library under test."""
    source = Path(__file__).with_name(name)
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, name).with_suffix(".so")
        flags = ["-O2", "-shared", "-fPIC", f"-I{source.parents[2] / 'include'}", "-o", built]
        subprocess.run([os.environ.get("CC", "cc"), *flags, source, os.environ["RECSYS_LIBRARY"]], check=True)
        return ctypes.CDLL(str(built))
