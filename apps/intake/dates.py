"""Dates as people write them, rewritten as ISO. A whole column has one order of day and month."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from apps.intake import words

_MONTH_NAMES = (
    "january janvier enero janeiro januar يناير",
    "february fevrier febrero fevereiro februar فبراير شباط",
    "march mars marzo marco marz مارس اذار",
    "april avril abril ابريل نيسان",
    "may mai mayo maio مايو ايار",
    "june juin junio junho juni يونيو حزيران",
    "july juillet julio julho juli يوليو تموز",
    "august aout agosto اغسطس اب",
    "september septembre septiembre setembro سبتمبر ايلول",
    "october octobre octubre outubro oktober اكتوبر",
    "november novembre noviembre novembro نوفمبر",
    "december decembre diciembre dezembro dezember ديسمبر",
)
_TIME = re.compile(
    r"[T, ]+\d{1,2}[:.]\d\d([:.]\d\d([.,]\d+)?)? ?([ap]\.?m\.?)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?$", re.I
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ] ?(\d\d?)[-/. ] ?(\d\d?)\.?|(\d{4})(\d\d)(\d\d)(?:\.0)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_SERIAL = re.compile(r"([2-6]\d{4})([.,]\d+)?")
_EXCEL_EPOCH = date(1899, 12, 30)


class Readings(NamedTuple):
    """A cell's date if the day comes first, and if the month does."""

    day_first: date | None
    month_first: date | None


def _date(year: str, month: str | int | None, day: str) -> date | None:
    number = int(year)
    if len(year) == 2:
        number += 2000 if number <= date.today().year % 100 + 1 else 1900
    try:
        return date(number, int(month or 0), int(day))
    except ValueError:
        return None


def _month(word: str) -> int | None:
    found = {
        number
        for number, names in enumerate(_MONTH_NAMES, 1)
        for name in names.split()
        if name == word or (len(word) >= 3 and name.startswith(word))
    }
    return found.pop() if len(found) == 1 else None


def _with_month_name(text: str) -> date | None:
    bare = words.without_accents(text)
    bare = re.sub(r"(?<=\d)(st|nd|rd|th|er)\b|\b(de|of)\b", " ", _WEEKDAY.sub("", bare))
    figures, names = re.findall(r"[0-9]{1,4}", bare), re.findall(r"[^\W\d]+", bare)
    if len(figures) != 2 or len(names) != 1:
        return None
    day, year = reversed(figures) if len(figures[0]) == 4 else figures
    return _date(year, _month(names[0]), day) if len(year) in (2, 4) else None


def read(text: str) -> Readings:
    text = _TIME.sub("", words.plain(text).lstrip("'")).casefold()
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        day_first = _date(year, second, first)
        # Nobody who writes 03.04.2022 puts the month first.
        return Readings(day_first, day_first if mark == "." else _date(year, first, second))
    if match := _YEAR_FIRST.fullmatch(text):
        found = _date(*filter(None, match.groups()))
    elif match := _SERIAL.fullmatch(text):
        found = _EXCEL_EPOCH + timedelta(int(match[1]))
    else:
        found = _with_month_name(text)
    return Readings(found, found)


def evidence(readings: list[Readings]) -> set[str]:
    """The orders that some cell can only be read in."""
    return {
        "day-first" if cell.day_first else "month-first"
        for cell in readings
        if bool(cell.day_first) != bool(cell.month_first)
    }


def is_ambiguous(cell: Readings) -> bool:
    return bool(cell.day_first and cell.month_first and cell.day_first != cell.month_first)


def year_of(text: str) -> str | None:
    """A fiscal year, from a year as people write it or from a date in it."""
    text = words.plain(text)
    if match := re.fullmatch(r"(?:FY ?|')?(\d)[,. ']?(\d{3})(?:[.,]0+)?", text, re.I):
        return match[1] + match[2]
    found = next(filter(None, read(text)), None)
    return str(found.year) if found else words.or_nothing(text)
