"""The decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs.

    numba rebuilds a kernel only when its own file changes. After editing one that kernels in other files call,
    delete their `__pycache__`.
    """
    return numba.njit(cache=True, error_model="numpy")(function)
