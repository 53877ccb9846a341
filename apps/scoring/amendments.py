"""An amendment from the portal cannot lower a firm's rank unless it declares more profit.

Otherwise a firm could file its years again with harmless figures, or with hardly any, and drop off
the list. An amendment is *trusted* if it came in a file, or if it keeps every figure and raises
the profit by more than a token. A year is ranked by the riskiest of its last trusted version and
those filed since.
"""

from dataclasses import replace

import numpy as np

from veritas_ml.accounts import COLUMN
from veritas_ml.arrays import Array, run_ends, run_starts
from veritas_ml.model_set import ModelSet
from veritas_ml.records import Declarations, Register
from veritas_ml.timeline import Rows, current_rows

_PROFITS = [COLUMN["profit_before_tax"], COLUMN["net_profit"]]
# As a share of the largest change to any account. One more unit of profit excuses no rewriting.
TOKEN_RISE = 0.05


def drops_figures(versions: Declarations, earlier: int, later: int) -> bool:
    return any(
        bool(np.any(np.isnan(figures[later]) & ~np.isnan(figures[earlier])))
        for figures in (versions.accounts, versions.indicators)
    )


def _raises_profit(versions: Declarations, earlier: int, later: int) -> bool:
    change = np.nan_to_num(versions.accounts[later] - versions.accounts[earlier])
    rise = change[_PROFITS]
    return bool(rise.min() >= 0 and rise.max() > TOKEN_RISE * np.abs(change).max())


def trusted_versions(register: Register) -> Array:
    """For each version, the position of the last trusted one up to it. A first one is trusted."""
    versions = register.declarations
    trusted = np.arange(len(versions))
    if register.by_portal is None:
        return trusted
    for at in np.flatnonzero(register.by_portal & ~run_starts(versions.key)).tolist():
        last = trusted[at - 1]
        if drops_figures(versions, last, at) or not _raises_profit(versions, last, at):
            trusted[at] = last
    return trusted


def _candidates(register: Register, chosen: Array, trusted: Array) -> tuple[Array, Array, Array]:
    """What else each chosen version may be ranked by.

    Returns the position among the chosen, a version of its year, and one of the year before or
    -1. The year before matters because a score also rests on the change since then.
    """
    keys = register.declarations.key
    found = []
    before = keys.searchsorted(keys[chosen] - 1, side="right") - 1
    before = np.where((before >= 0) & (keys[before] == keys[chosen] - 1), before, -1)
    in_doubt = (trusted[chosen] != chosen) | ((before >= 0) & (trusted[before] != before))
    for row in np.flatnonzero(in_doubt).tolist():
        priors = {before[row], trusted[before[row]]} if before[row] >= 0 else {-1}
        versions = range(trusted[chosen[row]], chosen[row] + 1)
        found += [(row, version, prior) for version in versions for prior in sorted(priors)]
    columns = np.array(found, dtype=np.int64).reshape(-1, 3).T
    return columns[0], columns[1], columns[2]


def ranked_rows(register: Register, models: ModelSet, chosen: Array | None = None) -> Rows:
    """The rows to score for the chosen versions, or else for every year's current one."""
    versions = register.declarations
    chosen = np.flatnonzero(run_ends(versions.key)) if chosen is None else chosen
    trusted = trusted_versions(register)
    if np.array_equal(trusted, np.arange(len(trusted))):
        return current_rows(register, chosen)
    row, version, prior = _candidates(register, chosen, trusted)
    prior_accounts = np.where((prior >= 0)[:, None], versions.accounts[prior], np.nan)
    scores = models.score(replace(current_rows(register, version), prior=prior_accounts))
    # Of versions that score the same, or that no model covers, the newest stands.
    order = np.lexsort((version, np.nan_to_num(scores.chance * scores.amount, nan=-1), row))
    riskiest = order[run_ends(row[order])]
    ranked = chosen.copy()
    ranked[row[riskiest]] = version[riskiest]
    rows = current_rows(register, ranked)
    rows.prior[row[riskiest]] = prior_accounts[riskiest]
    return rows
