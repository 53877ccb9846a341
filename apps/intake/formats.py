"""Decides each column's format, and rewrites its cells in the plain form that the checks take."""

from collections.abc import Mapping as MappingType
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from apps.core.columns import side_by_side
from apps.core.errors import Refusal
from apps.core.money import Currency
from apps.intake import codes, dates, fields, words
from apps.intake.mapping import Mapping
from apps.intake.numerals import Numerals
from apps.intake.sheets import Cells, Sheet
from veritas_ml.arrays import Array


class Formats:
    """A column's own cells decide its format. Where they cannot, the sheet's other columns do."""

    def __init__(
        self,
        sheet: Sheet,
        used: MappingType[tuple[str, int], Cells],
        mapping: Mapping,
        currency: Currency,
    ) -> None:
        """`used` holds the cells of each pair of our column and a position in the sheet."""
        self.sheet, self.used, self.mapping = sheet, used, mapping
        self.decided: dict[str, str] = {}
        self.numerals = side_by_side(
            partial(Numerals.study, currency_code=currency.code),
            {key: cells for key, cells in used.items() if fields.is_number(key[0])},
        )
        self.dates = {
            key: {text: dates.read(text) for text in words.distinct(cells.text)}
            for key, cells in used.items()
            if key[0] in fields.DATES
        }

    def refusal(self, position: int, row: int, value: str, doubt: str) -> Refusal:
        sheet = self.sheet
        return Refusal(
            f"{sheet.name}, row {sheet.row_numbers[row]}, column {sheet.headers[position]}: "
            f"{value!r} {doubt}"
        )

    def _stop_at(self, key: tuple[str, int], value: str, doubt: str) -> Refusal:
        return self.refusal(key[1], pc.index(self.used[key].text, value).as_py(), value, doubt)

    def _number(self, key: tuple[str, int]) -> tuple[pa.Array, list[tuple[Array, str]]]:
        column = self.numerals[key]
        if len(column.currencies) > 1:
            raise Refusal(
                f"{self.sheet.name}, column {self.sheet.headers[key[1]]}: it mixes currencies "
                f"({', '.join(column.currencies)}). Convert them to one."
            )
        marks = set(column.evidence) or {
            mark
            for (name, _), other in self.numerals.items()
            if name in fields.AMOUNTS
            or key[0] not in fields.AMOUNTS  # 7.5 hours says nothing of money
            for mark in other.evidence
        }
        if not self.mapping.decimal and len(marks) != 1 and len(column.ambiguous):
            row = int(column.ambiguous[0])
            raise self.refusal(
                key[1],
                row,
                column.text[row].as_py(),
                "is ambiguous: its mark may be a decimal mark or may separate thousands. "
                'Set decimal = "." or decimal = "," in the mapping.',
            )
        decimal = self.mapping.decimal or max(
            sorted(marks, reverse=True), key=lambda mark: column.evidence.get(mark, 0), default="."
        )
        if decimal in column.evidence or len(column.ambiguous):
            self.decided["decimal mark"] = "point" if decimal == "." else "comma"
        return column.rewrite(decimal, allow_percent=fields.is_indicator(key[0]))

    def _date(self, key: tuple[str, int]) -> pa.Array:
        readings = self.dates[key]
        everywhere = [cell for column in self.dates.values() for cell in column.values()]
        orders = dates.evidence(list(readings.values())) or dates.evidence(everywhere)
        order = self.mapping.dates or (orders.pop() if len(orders) == 1 else None)
        doubtful = [text for text, cell in readings.items() if cell.day_first != cell.month_first]
        if doubtful and not order:
            example = next(
                (text for text in doubtful if dates.is_ambiguous(readings[text])), doubtful[0]
            )
            raise self._stop_at(
                key,
                example,
                "is ambiguous: its column does not show whether the day or the month comes first. "
                'Set dates = "day-first" or dates = "month-first" in the mapping.',
            )
        if doubtful and order:
            self.decided["dates"] = order

        def as_iso(text: str) -> str | None:
            found = (
                readings[text].month_first if order == "month-first" else readings[text].day_first
            )
            return found.isoformat() if found else words.or_nothing(words.plain(text))

        return words.rewrite(self.used[key].text, as_iso)

    def _activity(self, key: tuple[str, int]) -> pa.Array:
        text, digits = self.used[key].text, self.mapping.activity_digits
        if digits == 4 or (digits is None and codes.has_dotted_classes(words.distinct(text))):
            text = words.rewrite(text, codes.with_last_zero)
        if digits is not None:
            return words.rewrite(text, partial(codes.fixed_width_code, digits=digits))
        written = words.distinct(text)
        if (lost := codes.zero_is_lost(written)) is None:
            raise self._stop_at(
                key,
                codes.doubtful(written),
                "is ambiguous: it may be a group, or a class that lost its leading zero. Set "
                "activity_digits = 4 in the mapping to put zeros back, or 0 to keep codes as "
                "written.",
            )
        column = words.rewrite(text, codes.activity_code)
        return words.rewrite(column, codes.with_zero) if lost else column

    def plain(self, name: str, position: int) -> tuple[pa.Array, list[tuple[Array, str]]]:
        """A column in plain form, and the cells that break its format, with the cause."""
        key = (name, position)
        if key in self.numerals:
            return self._number(key)
        if key in self.dates:
            return self._date(key), []
        if name == "activity_code":
            return self._activity(key), []
        text = self.used[key].text
        if name in fields.YEARS:
            return words.rewrite(text, dates.year_of), []
        if name == "tin":
            return words.rewrite(
                text, partial(codes.tax_number, digits=self.mapping.tin_digits)
            ), []
        if name == "name":
            return words.rewrite(text, words.unescape), []
        if name in ("office", "sector"):
            return words.rewrite(
                text, lambda cell: words.or_nothing(words.unescape(cell).strip())
            ), []
        return words.rewrite(text, codes.tax_number), []
