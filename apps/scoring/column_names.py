"""The columns that a training can leave out, by their own names or the labels that pages show."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from django.utils.translation import gettext as _

from apps.core.errors import Refusal
from veritas_ml.features import FIXED_FEATURES, SECTOR, indicator_label


def column_label(name: str) -> str:
    if name in FIXED_FEATURES:
        return _(FIXED_FEATURES[name].label)
    if name == SECTOR:
        return _("Sector")
    if name.startswith(f"{SECTOR}="):
        return _("Sector: %(sector)s") % {"sector": name.partition("=")[2]}
    return indicator_label(name)


def split_names(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,;\n]", text) if part.strip()]


def _folded(text: str) -> str:
    return " ".join(re.sub("[_,]", " ", text).replace("’", "'").casefold().split())


def find_columns(typed: Iterable[str], indicators: Sequence[str]) -> tuple[str, ...]:
    """The columns that were meant. A label that two columns share means both.

    Some labels hold a comma, as "Size (assets, else turnover)" does. So neighbouring parts are
    first tried together.
    """
    names = [*FIXED_FEATURES, SECTOR, *indicators]
    spellings: dict[str, list[str]] = {}
    for name in names:
        for spelling in {_folded(name), _folded(column_label(name))}:
            spellings.setdefault(spelling, []).append(name)
    with_comma = {_folded(label) for label in map(column_label, names) if "," in label}
    parts, found = [part for text in typed for part in split_names(text)], []
    while parts:
        part = parts.pop(0)
        if parts and _folded(f"{part} {parts[0]}") in with_comma:
            part = f"{part} {parts.pop(0)}"
        if part in names:
            found.append(part)
        elif _folded(part) in spellings:
            found += spellings[_folded(part)]
        elif set(part.split()) <= set(names):
            found += part.split()
        else:
            message = _("There is no column %(name)s to leave out.") % {"name": part}
            for close in get_close_matches(_folded(part), spellings, n=1):
                label = column_label(spellings[close][0])
                message += " " + _("Did you mean “%(label)s”?") % {"label": label}
            raise Refusal(message)
    return tuple(dict.fromkeys(found))
