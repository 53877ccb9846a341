"""Synthetic registers as arrays, for the tests and benchmarks that need no database."""

from dataclasses import replace
from datetime import date

import numpy as np

from apps.demo.audits import make_audits
from apps.demo.economy import SECTORS, YEARS, make_economy
from veritas_ml import training
from veritas_ml.accounts import ACCOUNTS, COLUMN
from veritas_ml.options import TrainingOptions
from veritas_ml.prices import estimated_index
from veritas_ml.records import Audits, Declarations, Register, firm_year, first_day
from veritas_ml.study import prepare
from veritas_ml.timeline import audited_rows, current_rows

TODAY, LAST_YEAR = date(2026, 6, 1), 2024


def day(when):
    if isinstance(when, str):
        when = date.fromisoformat(when)
    return float((when - date(1970, 1, 1)).days) if when else np.nan


def declarations_of(firm, year, accounts, filed=None, **columns):
    count = len(firm)
    same = {"segment": "SME", "activity": "", "sector": "Other"}
    return Declarations(
        **{name: np.full(count, value, dtype=object) for name, value in same.items()} | columns,
        id=np.arange(count),
        firm=np.array(firm),
        year=np.array(year),
        filed=np.full(count, np.nan) if filed is None else np.array(filed, dtype=float),
        covered=np.ones(count, dtype=bool),
        accounts=np.column_stack([accounts.get(name, np.full(count, np.nan)) for name in ACCOUNTS]),
        indicators=np.zeros((count, 0)),
        indicator_names=(),
    )


def audits_of(rows):
    """Each row is firm, first year, last year, opened, closed and recovery."""
    firm, first, last, opened, closed, recovery = zip(
        *sorted(rows, key=lambda r: r[0]), strict=True
    )
    return Audits(
        *map(np.array, (firm, first, last, list(map(day, opened)), list(map(day, closed)))),
        recovery=np.array(recovery, dtype=float),
        **dict.fromkeys(("corrected", "income_before", "income_after"), np.full(len(firm), np.nan)),
    )


def _outcomes(economy, seed, yearly):
    for row in make_audits(economy, TODAY, seed):
        firm, first, last = row["firm"], row["first_year"], row["last_year"]
        spans = [(year, year) for year in range(first, last + 1)] if yearly else [(first, last)]
        for first, last in spans if "closed_on" in row else ():
            cents = economy.recovery[firm, (first <= economy.years) & (economy.years <= last)].sum()
            yield firm, first, last, row["opened_on"], row["closed_on"], cents / 100


def register_of(economy, seed, yearly=False):
    """With `yearly`, an audit records each year's recovery in place of one total."""
    firms = economy.firms
    firm, year = np.repeat(np.arange(len(firms)), YEARS), np.tile(economy.years, len(firms))
    return Register(
        declarations_of(
            firm,
            year,
            {name: values.ravel() / 100 for name, values in economy.accounts.items()},
            first_day(year + 1) + 120,
            segment=np.where(firms.large, "LT", "SME").astype(object)[firm],
            activity=firms.activity[firm],
            sector=np.array(SECTORS, dtype=object)[firms.sector[firm]],
        ),
        audits_of(_outcomes(economy, seed, yearly)),
    )


def study_of(register, options=None, segment="SME"):
    audited, declarations = audited_rows(register), register.declarations
    own = audited.rows.segment == segment
    return prepare(
        segment,
        audited.rows.take(own),
        audited.labels.take(own),
        declarations,
        estimated_index(declarations),
        options or TrainingOptions(),
    )


def train(register, segment="SME", **options):
    options = TrainingOptions(**options)
    study, rows = study_of(register, options, segment), current_rows(register)
    return training.train(study, rows.take(rows.segment == segment), options)


def newest(register, segment="SME"):
    """The last year's declarations. None of them has been audited."""
    rows = current_rows(register)
    return rows.take((rows.year == LAST_YEAR) & (rows.segment == segment))


def with_random_labels(seed, firms=1_500):
    """Each firm's audits all find something, or none does, by the toss of a coin."""
    register = register_of(make_economy(firms, LAST_YEAR, seed), seed)
    # One audit a firm: an earlier result would be a fair clue to a later one.
    audits = register.audits.take(np.unique(register.audits.firm, return_index=True)[1])
    generator = np.random.default_rng(seed)
    recovery = (generator.random(len(audits)) < 0.4) * generator.lognormal(8, 1, len(audits))
    return Register(register.declarations, replace(audits, recovery=recovery))


def with_late_answers(seed, firms=1_500):
    """After each finding, the firm files a version that shows it."""
    register = with_random_labels(seed, firms)
    declarations, audits = register.declarations, register.audits.take(register.audits.recovery > 0)
    amended = np.searchsorted(declarations.key, firm_year(audits.firm, audits.last_year))
    doubled = declarations.take(np.sort(np.append(np.arange(len(declarations)), amended)))
    late = np.flatnonzero(np.diff(doubled.key) == 0) + 1
    doubled.filed[late] = audits.opened + 1
    doubled.accounts[late, COLUMN["net_profit"]] = doubled.accounts[late, COLUMN["turnover"]]
    return Register(doubled, register.audits)


def under_inflation(seed, inflation, firms=2_000):
    """The newest year's share flagged, and its forecast over its actual recovery."""
    economy = make_economy(firms, LAST_YEAR, seed, inflation)
    register = register_of(economy, seed)
    model, rows = train(register).model, newest(register)
    scores = model.score(rows)
    return (
        model.reading.flagged(scores.chance, scores.amount).mean(),
        (scores.chance * scores.amount).sum() / (economy.recovery[rows.firm, -1].sum() / 100),
    )
