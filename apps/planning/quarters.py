"""Quarters, written 2024Q1."""

import re
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True, order=True)
class Quarter:
    year: int
    number: int

    @classmethod
    def parse(cls, text: str) -> "Quarter":
        if not (match := re.fullmatch(r"((?:19|20|21)[0-9]{2})[- ]?[Qq]([1-4])", text.strip())):
            raise ValueError(f"{text!r} is not a quarter, such as 2024Q1")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def of(cls, day: date) -> "Quarter":
        return cls(day.year, (day.month + 2) // 3)

    @classmethod
    def being_planned(cls, today: date) -> "Quarter":
        """This quarter during its first month, and after that the next."""
        return cls.of(today).plus(0 if today.month % 3 == 1 else 1)

    def __str__(self) -> str:
        return f"{self.year}Q{self.number}"

    def plus(self, quarters: int) -> "Quarter":
        year, number = divmod(self.year * 4 + self.number - 1 + quarters, 4)
        return Quarter(year, number + 1)

    def months_before(self, months: int) -> date:
        year, month = divmod(self.year * 12 + 3 * (self.number - 1) - months, 12)
        return date(year, month + 1, 1)

    @property
    def start(self) -> date:
        return self.months_before(0)

    @property
    def end(self) -> date:
        return self.plus(1).start - timedelta(days=1)
