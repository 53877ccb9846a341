"""Keeps a library from loading an optional companion that we do not use with it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def without(package: str) -> Iterator[None]:
    """Within this, and in this thread alone, a package that is not loaded yet seems absent."""
    thread = threading.get_ident()

    class Absent:
        @staticmethod
        def find_spec(name: str, *_: Any) -> None:
            if name == package and threading.get_ident() == thread:
                raise ModuleNotFoundError(name=name)

    # New lists, since another thread may be walking through the old one.
    sys.meta_path = [Absent, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not Absent]
