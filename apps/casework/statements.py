"""One taxpayer's declarations side by side, around a chosen year."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from apps.core.models import Policy
from veritas_ml import accounts

YEARS_SHOWN = 5


@dataclass
class Statements:
    versions: list[dict[str, Any]]
    year: int | None
    policy: Policy

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        """The current version of nearby years, and every version of the chosen one."""
        years = sorted({own["fiscal_year"] for own in self.versions})
        near = sorted(years, key=lambda year: abs(year - (self.year or 0)))[:YEARS_SHOWN]
        return [
            own
            for own in self.versions
            if own["fiscal_year"] == self.year or (own["current"] and own["fiscal_year"] in near)
        ]

    @property
    def sections(self) -> list[tuple[str, list[tuple[str, list[tuple[Any, bool]]]]]]:
        """Each statement's lines, with each figure and whether an amendment changed it."""

        def line(values: list[Any]) -> list[tuple[Any, bool]]:
            years = [column["fiscal_year"] for column in self.columns]
            return [
                (value, at > 0 and years[at] == years[at - 1] and value != values[at - 1])
                for at, value in enumerate(values)
            ]

        def money(name: str) -> list[str | None]:
            return [
                None if own[name] is None else self.policy.currency.written(own[name])
                for own in self.columns
            ]

        indicators = [json.loads(column["indicators"]) for column in self.columns]
        groups = {
            _("Income statement"): {
                _(label): money(name) for name, label in accounts.INCOME_STATEMENT.items()
            },
            _("Balance sheet"): {
                _(label): money(name) for name, label in accounts.BALANCE_SHEET.items()
            },
            _("Indicators"): {
                name: [f"{own[name]:,}" if name in own else None for own in indicators]
                for name in sorted(set().union(*indicators))
            },
        }
        filled = {
            title: [(label, line(values)) for label, values in lines.items() if any(values)]
            for title, lines in groups.items()
        }
        return [(title, lines) for title, lines in filled.items() if lines]

    @property
    def mismatches(self) -> list[dict[str, Any]]:
        current = [
            own for own in self.versions if own["current"] and own["fiscal_year"] == self.year
        ]
        return [
            {
                "total": _(accounts.LABELS[found.identity.total]),
                "parts": " + ".join(
                    _(accounts.LABELS[name]).lower() for name in found.identity.parts
                ),
                "figures": found,
            }
            for own in current
            for found in accounts.mismatches(own)
        ]
