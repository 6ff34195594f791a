"""Bad input, as a message and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from agv_core.errors import InputError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
