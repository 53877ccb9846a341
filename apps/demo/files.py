"""The synthetic administration as the files that a real one would import."""

from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from apps.core import tables
from apps.core.money import Currency
from apps.demo.audits import make_audits
from apps.demo.economy import YEARS, Economy, make_economy
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.records import first_day

CENTS = Currency()
AMENDED_SHARE = 0.015


def declarations(economy: Economy, seed: int) -> pa.Table:
    """A few are filed twice: first with an expense left out, and again within weeks."""
    generator, firms = np.random.default_rng(seed + 2), economy.firms
    count = len(firms) * YEARS
    slips = np.flatnonzero(generator.random(count) < AMENDED_SHARE)
    row = np.concatenate([slips, np.arange(count)])
    first_try = np.arange(len(row)) < len(slips)
    firm, year = row // YEARS, economy.years[row % YEARS]
    filed = first_day(year + 1) + generator.integers(100, 150, count)[row] - 30 * first_try
    accounts = {name: economy.accounts[name].ravel()[row] for name in ACCOUNTS}
    slip = first_try * (accounts["operating_expenses"] // 20)
    for name in ("operating_expenses", "payables", "current_liabilities", "total_liabilities"):
        accounts[name] = accounts[name] - slip
    for name in (
        "operating_profit",
        "profit_before_tax",
        "net_profit",
        "equity",
        "retained_earnings",
    ):
        accounts[name] = accounts[name] + slip
    columns = {
        "tin": pa.array(firms.tin).take(firm),
        "fiscal_year": year,
        "segment": pa.array(["SME", "LT"]).take(firms.large[firm].astype(int)),
        "name": pa.array(firms.name).take(firm),
        "activity_code": pa.array(firms.activity).take(firm),
        "office": pa.array(firms.office).take(firm),
        "filed_on": filed.astype("int64").astype("datetime64[D]"),
        **{
            name: tables.exact_amounts(pa.array(values), CENTS) for name, values in accounts.items()
        },
    }
    return pa.table(columns).take(np.argsort(row, kind="stable"))


def outcomes(economy: Economy, today: date, seed: int) -> pa.Table:
    rows = make_audits(economy, today, seed)
    names = ("first_year", "last_year", "opened_on", "closed_on", "hours", "case_no", "source")
    return pa.table(
        {
            "tin": pa.array([economy.firms.tin[row["firm"]] for row in rows], pa.string()),
            **{name: [row.get(name) for row in rows] for name in names},
            "recovery": tables.exact_amounts(
                pa.array([row.get("recovery") for row in rows], pa.int64()), CENTS
            ),
        }
    )


def taxpayers(economy: Economy, seed: int) -> pa.Table:
    statuses = np.random.default_rng(seed + 3).choice(
        ["active", "inactive", "exempt"], len(economy.firms), p=(0.97, 0.02, 0.01)
    )
    return pa.table({"tin": pa.array(economy.firms.tin), "status": statuses.tolist()})


def economy_of(size: int, seed: int, today: date, inflation: float = 0.03) -> Economy:
    """About `size` declarations, over the five years that end two years before today's."""
    return make_economy(max(size // YEARS, 1), today.year - 2, seed, inflation)


def write_files(folder: Path, economy: Economy, seed: int, today: date) -> dict[str, Path]:
    made = {
        "declarations": declarations(economy, seed),
        "outcomes": outcomes(economy, today, seed),
        "taxpayers": taxpayers(economy, seed),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for kind, table in made.items():
        tables.save({kind: table}, folder / f"{kind}.csv")
    return {kind: folder / f"{kind}.csv" for kind in made}
