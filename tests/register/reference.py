"""What the register should hold, worked out the slow and obvious way.

It is a log of all that was said. Withdrawing an import takes its entry out of the log, and every
question is answered by reading the log from its start.
"""

from typing import NamedTuple


class Declared(NamedTuple):
    batch: int | None  # none for a filing
    cash: dict  # by tax number and year


class Imported(NamedTuple):
    """Outcomes from a file. Each revises one year of the audit whose case number it gives."""

    batch: int
    recoveries: dict  # by case number and year


class Typed(NamedTuple):
    """An officer's outcome, which replaces the whole audit."""

    audit: object
    recoveries: dict  # by year
    batch: None = None


class Reference:
    def __init__(self):
        self.log = []

    def withdraw(self, batch):
        self.log = [entry for entry in self.log if entry.batch != batch]

    def versions(self):
        """The cash of each year's versions, first to last. A repeat makes no new version."""
        versions = {}
        for entry in self.log:
            for key, cash in entry.cash.items() if isinstance(entry, Declared) else ():
                if cash not in versions.setdefault(key, []):
                    versions[key].append(cash)
        return versions

    def audits(self):
        """Each audit's recovery by year. A row that was seen before undoes no correction."""
        audits, seen = {}, set()
        for entry in self.log:
            if isinstance(entry, Typed):
                audits[entry.audit] = dict(entry.recoveries)
            elif isinstance(entry, Imported):
                for (audit, year), recovery in entry.recoveries.items():
                    if (audit, year, recovery) not in seen:
                        seen.add((audit, year, recovery))
                        audits.setdefault(audit, {})[year] = recovery
        return audits
