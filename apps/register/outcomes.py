"""Which audit rows are in force, and which a later row has replaced."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array, Columns, matches


@dataclass(frozen=True)
class Spans(Columns):
    """Audit rows, sorted by taxpayer and then by arrival."""

    firm: Array
    first: Array
    last: Array
    opened: Array
    closed: Array
    case_no: Array

    @classmethod
    def of(cls, audits: Mapping[str, Array]) -> "Spans":
        names = ("taxpayer_id", "first_year", "last_year", "opened_on", "closed_on", "case_no")
        return cls(*(audits[name] for name in names))

    def same_audit_pairs(self) -> tuple[Array, Array]:
        """Every ordered pair of rows that speak of one audit.

        Rows of one taxpayer that share a year are the same audit, unless their case numbers
        differ or, lacking those, both their years and their opening dates differ.
        """
        one, other = matches(self.firm, self.firm)
        shared = (
            (one != other)
            & (self.first[one] <= self.last[other])
            & (self.first[other] <= self.last[one])
        )
        one, other = one[shared], other[shared]
        a, b = self.take(one), self.take(other)
        numbered = (a.case_no != "") & (b.case_no != "")
        apart = ((a.first != b.first) | (a.last != b.last)) & (np.abs(a.opened - b.opened) > 0)
        same = np.where(numbered, a.case_no == b.case_no, ~apart)
        return one[same], other[same]

    def replacements(self) -> tuple[Array, Array]:
        """Pairs of a replaced row and a row that replaces it.

        An outcome gives way to one closed later, or on the same day and loaded later. An open row
        gives way to its outcome, or to a newer open row.
        """
        old, new = self.same_audit_pairs()
        a, b = self.take(old), self.take(new)
        replaced = np.where(
            np.isnan(a.closed),
            (b.closed >= a.opened) | (np.isnan(b.closed) & (new > old)),
            (b.closed > a.closed) | ((b.closed == a.closed) & (new > old)),
        )
        return old[replaced], new[replaced]

    def replaced_on(self) -> Array:
        """The day each row was replaced; NaN for a row in force."""
        day = np.full(len(self), np.nan)
        if len(day) < 2:
            return day
        old, new = self.replacements()
        np.fmin.at(
            day, old, np.where(np.isnan(self.closed[new]), self.opened[new], self.closed[new])
        )
        return day
