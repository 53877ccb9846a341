"""The kinds of job. Functions are named, not imported, so that start-up stays quick."""

from dataclasses import dataclass
from typing import Any

# Two queues, so that a long training holds up no import.
QUICK, MODELS = "quick", "models"


@dataclass(frozen=True)
class Kind:
    function: str
    title: Any
    queue: str = MODELS
    lock: str = ""  # jobs that share a lock run one at a time
    result_url: str = ""  # a function that gives an ended job's page, or None
    form_page: str = ""  # the name of the page whose form starts it


KINDS: dict[str, Kind] = {}
PERIODIC: list[str] = []  # functions that every tick calls
