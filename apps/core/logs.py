"""Logs that hold no tax figures or keys."""

import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Shows where an exception came from but not its message, which may quote a row."""

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + f"{kind.__module__}.{kind.__qualname__}"
