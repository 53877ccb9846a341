"""What was known about a declaration on a given day: its version, prior year and audit history."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.accounts import COLUMN
from veritas_ml.arrays import Array, Columns, expand, matches, run_ends, run_starts
from veritas_ml.records import Audits, Declarations, Register, firm_year, first_day

HISTORY_DEPTH = 5


@dataclass(frozen=True)
class Rows(Declarations):
    """One version of each declaration. The history arrays hold the newest audit first."""

    prior: Array
    past_recovery: Array  # for each year that the audit covered
    past_year: Array


@dataclass(frozen=True)
class Labels(Columns):
    recovery: Array
    opened: Array
    closed: Array
    income_rise: Array  # assessed over declared income, less one
    years_in_total: Array  # how many years shared the recorded total that this is a part of


@dataclass(frozen=True)
class Audited:
    rows: Rows
    labels: Labels
    left_out: dict[str, int]


def _version_on(declarations: Declarations, keys: Array, days: Array) -> Array:
    """The last version filed by each day, or -1. Of undated versions only a first one counts."""
    all_keys = declarations.key
    asker, version = matches(all_keys, keys)
    filed = declarations.filed[version]
    undated_first = np.isnan(filed) & run_starts(asker)
    known = (filed <= days[asker]) | undated_first | np.isposinf(days[asker])
    chosen = np.full(len(keys), -1)
    np.maximum.at(chosen, asker[known], version[known])
    return chosen


def _history(audits: Audits, firm: Array, year: Array, days: Array) -> tuple[Array, Array]:
    row, audit = matches(audits.firm, firm)
    # Strictly before: an audit opened and closed on one day must not see its own other years.
    known = (audits.closed[audit] < days[row]) & ~(audits.corrected[audit] < days[row])
    known &= (year[row] < audits.first_year[audit]) | (year[row] > audits.last_year[audit])
    row, audit = row[known], audit[known]
    order = np.lexsort((-audits.last_year[audit], -audits.closed[audit], row))
    row, audit = row[order], audit[order]
    age = np.arange(len(row)) - np.searchsorted(row, row)
    row, audit, age = (column[age < HISTORY_DEPTH] for column in (row, audit, age))
    first, last = audits.first_year[audit], audits.last_year[audit]
    recovery, when = np.full((2, len(firm), HISTORY_DEPTH), np.nan)
    recovery[row, age] = audits.recovery[audit] / (last - first + 1)
    when[row, age] = (first + last) / 2
    return recovery, when


def _rows_on(register: Register, versions: Array, days: Array) -> Rows:
    declarations = register.declarations
    own = declarations.take(versions)
    before = _version_on(declarations, own.key - 1, days)
    prior = np.where((before >= 0)[:, None], declarations.accounts[before], np.nan)
    past_recovery, past_year = _history(register.audits, own.firm, own.year, days)
    return Rows(**vars(own), prior=prior, past_recovery=past_recovery, past_year=past_year)


def current_rows(register: Register, versions: Array | None = None) -> Rows:
    """The given versions, or else the last of every declaration, with all that is known today."""
    if versions is None:
        versions = np.flatnonzero(run_ends(register.declarations.key))
    return _rows_on(register, versions, np.full(len(versions), np.inf))


def _shares(audit: Array, turnover: Array) -> Array:
    """Each year's share of its audit's total: by turnover if all are positive, else equal."""
    positive = turnover > 0
    all_positive = np.bincount(audit, ~positive)[audit] == 0
    weight = np.where(all_positive, turnover, 1.0)
    return np.asarray(weight / np.bincount(audit, weight)[audit])


def audited_rows(register: Register) -> Audited:
    """Each audited year as it stood when its audit opened, with its part of the recovery.

    An audit of 2019-21 that opened on 1 March 2023 gives three rows. Each holds the last version
    filed by that day, and the firm's audits that had closed before it.
    """
    declarations = register.declarations
    audits = register.audits.take(np.isnan(register.audits.corrected))
    years_in_total = audits.last_year - audits.first_year + 1
    audit, year = expand(audits.first_year, years_in_total)
    keys = firm_year(audits.firm[audit], year)

    first = np.full(len(keys), -1)
    asker, version = matches(declarations.key, keys)
    first[asker[::-1]] = version[::-1]
    declared = first >= 0
    first_filed = np.append(declarations.filed, np.nan)[first]
    days = np.where(np.isnan(first_filed), first_day(year + 1) - 1, first_filed)
    days = np.where(np.isnan(audits.opened[audit]), days, audits.opened[audit])
    days = np.minimum(days, audits.closed[audit])
    versions = _version_on(declarations, keys, days)

    turnover = np.append(declarations.accounts[:, COLUMN["turnover"]], np.nan)
    recovery = audits.recovery[audit] * _shares(
        audit, turnover[np.where(versions >= 0, versions, first)]
    )

    # Two audits of one year make one row, dated by the earlier and holding both recoveries.
    order = np.lexsort((days, keys))
    starts = np.flatnonzero(run_starts(keys[order]))
    lead = order[starts]
    before, after = audits.income_before[audit[lead]], audits.income_after[audit[lead]]
    with np.errstate(divide="ignore", invalid="ignore"):
        rise = np.where(after == before, 0.0, (after - before) / np.abs(before))
    labels = Labels(
        recovery=np.add.reduceat(recovery[order], starts),
        opened=audits.opened[audit[lead]],
        closed=np.maximum.reduceat(audits.closed[audit[order]], starts),
        income_rise=rise,
        years_in_total=np.maximum.reduceat(years_in_total[audit[order]], starts),
    )
    versions, days, declared = versions[lead], days[lead], declared[lead]
    in_time = versions >= 0
    usable = in_time & np.append(declarations.covered, False)[versions]
    return Audited(
        rows=_rows_on(register, versions[usable], days[usable]),
        labels=labels.take(usable),
        left_out={
            "no_declaration": int(np.sum(~declared)),
            "filed_after_audit_opened": int(np.sum(declared & ~in_time)),
            "not_covered": int(np.sum(in_time & ~usable)),
        },
    )
