"""The decorator for hot loops."""

import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing passes a kernel as a C callback, and that wrapper is a twentieth of the time to compile.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs.

    numba rebuilds a kernel only when its own file changes. After editing one that kernels in other files call,
    delete their `__pycache__`.
    """
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # numba can write neither beside the source nor in the user's home
        numba.config.CACHE_DIR = _private_folder()
        return numba.njit(cache=bool(numba.config.CACHE_DIR), **OPTIONS)(function)


def _private_folder() -> str:
    """Empty if there is none to be had. What it holds will be run, so nobody else may have a hand in it."""
    try:
        folder = Path(tempfile.gettempdir(), f"agv_fleet-kernels-{os.getuid()}")
        folder.mkdir(mode=stat.S_IRWXU, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return ""
    is_private = found.st_uid == os.getuid() and found.st_mode & ~stat.S_ISGID == stat.S_IFDIR | stat.S_IRWXU
    return str(folder) if is_private else ""
