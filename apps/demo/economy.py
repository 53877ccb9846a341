"""Synthetic firms and their statements. Nothing here was fitted to a real administration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from veritas_ml.arrays import Array, Columns, sigmoid

YEARS = 5
SECTORS = ("Manufacturing", "Sales", "Services", "Real Estate", "Other")
_SECTOR_SHARES = (0.14, 0.29, 0.35, 0.14, 0.08)
_CODES = (
    ("1010", "1071", "1410", "2220", "2511", "3100"),
    ("4510", "4630", "4663", "4711", "4771", "4772"),
    ("4923", "5510", "5610", "6201", "6920", "8620"),
    ("6810", "6820"),
    ("0111", "0810", "3510", "4100", "4321"),
)
_TRADES = ("Works", "Trading", "Services", "Properties", "Projects")
_FIRST = (
    "Amber", "Basalt", "Cedar", "Delta", "Ember", "Fjord", "Granite", "Harbour", "Indigo", "Pine",
    "Juniper", "Kestrel", "Linden", "Marble", "Nimbus", "Olive", "Quartz", "Reed", "Slate", "Topaz",
)  # fmt: skip
_SECOND = (
    "Arch", "Bay", "Bridge", "Crest", "Field", "Gate", "Grove", "Hill", "Lane", "Mill", "Point",
    "Ridge", "Spring", "Vale", "Wharf",
)  # fmt: skip
OFFICES = ("Capital", "Coast", "North", "South", "Valley")
LT_OFFICE = "Large Taxpayers"
LT_SHARE = 0.17
# By sector: gross margin, operating expenses, and assets, receivables and stock, to turnover.
_SHAPES = np.array(
    [
        (0.30, 0.19, 1.10, 0.20, 0.18),
        (0.20, 0.13, 0.60, 0.12, 0.15),
        (0.48, 0.36, 0.80, 0.20, 0.02),
        (0.42, 0.22, 3.50, 0.25, 0.60),
        (0.26, 0.16, 1.20, 0.25, 0.10),
    ]
)


@dataclass(frozen=True)
class Firms(Columns):
    tin: Array
    name: Array
    large: Array
    sector: Array
    activity: Array
    office: Array


@dataclass(frozen=True)
class Economy:
    """Every array is by firm and year. Money is in cents."""

    firms: Firms
    years: Array
    accounts: dict[str, Array]
    chance: Array  # of a finding, were the year audited
    amount: Array  # the mean recovery, given a finding
    recovery: Array


def _firms(count: int, generator: np.random.Generator) -> Firms:
    large = generator.permutation(count) < round(LT_SHARE * count)
    sector = generator.choice(len(SECTORS), count, p=_SECTOR_SHARES)
    pick = generator.integers(1_000_000, size=(3, count))
    return Firms(
        tin=np.array([f"{37 * number + 10_007:08d}" for number in range(count)], dtype=object),
        name=np.array(
            [
                f"{_FIRST[a % len(_FIRST)]} {_SECOND[b % len(_SECOND)]} {_TRADES[own]}"
                for a, b, own in zip(
                    pick[0].tolist(), pick[1].tolist(), sector.tolist(), strict=True
                )
            ],
            dtype=object,
        ),
        large=large,
        sector=sector,
        activity=np.array(
            [
                _CODES[own][c % len(_CODES[own])]
                for c, own in zip(pick[2].tolist(), sector.tolist(), strict=True)
            ],
            dtype=object,
        ),
        office=np.where(
            large, LT_OFFICE, generator.choice(OFFICES, count, p=(0.34, 0.2, 0.17, 0.16, 0.13))
        ).astype(object),
    )


def _statements(turnover: Array, shape: Array, traits: Array) -> dict[str, Array]:
    """Statements that add up to the cent. A trait is a normal departure from the sector."""
    margin, expenses, assets, receivables, stock = (shape[..., at] for at in range(5))

    def cents(values: Array) -> Array:
        return np.rint(values).astype(np.int64)

    a = {"turnover": cents(turnover)}
    a["gross_profit"] = cents(turnover * np.minimum(margin * np.exp(0.25 * traits[0]), 0.95))
    a["cost_of_sales"] = a["turnover"] - a["gross_profit"]
    a["operating_expenses"] = cents(turnover * expenses * np.exp(0.25 * traits[1]))
    a["operating_profit"] = a["gross_profit"] - a["operating_expenses"]
    a["receivables"] = cents(turnover * receivables * np.exp(0.5 * traits[2]))
    a["inventories"] = cents(turnover * stock * np.exp(0.5 * traits[3]))
    a["cash"] = cents(turnover * 0.07 * np.exp(0.7 * traits[4]))
    a["current_assets"] = a["receivables"] + a["inventories"] + a["cash"]
    a["fixed_assets"] = cents(turnover * assets * 0.5 * np.exp(0.6 * traits[5]))
    a["total_assets"] = a["current_assets"] + a["fixed_assets"]
    debt = a["total_assets"] * sigmoid(0.8 * traits[6])
    a["long_term_debt"], a["payables"] = cents(0.4 * debt), cents(0.6 * debt)
    a["financial_expenses"] = cents(0.06 * a["long_term_debt"])
    a["profit_before_tax"] = a["operating_profit"] - a["financial_expenses"]
    a["tax_payable"] = cents(0.17 * np.maximum(a["profit_before_tax"], 0))
    a["net_profit"] = a["profit_before_tax"] - a["tax_payable"]
    a["current_liabilities"] = a["payables"] + a["tax_payable"]
    a["total_liabilities"] = a["current_liabilities"] + a["long_term_debt"]
    a["equity"] = a["total_assets"] - a["total_liabilities"]
    a["retained_earnings"] = a["equity"] - cents(0.1 * a["fixed_assets"][:, :1])
    return a


def _evasion(traits: Array, sector: Array) -> Array:
    """The log odds that each sector's own way of evading adds."""
    margin, expenses, receivables, stock, cash, _, debt = traits
    patterns = (
        1.3 * stock - 0.6 * margin,  # manufacturers hide sales in stock
        -1.3 * margin - 0.7 * cash,  # traders keep cash sales off the books
        1.4 * expenses + 0.6 * cash,  # service firms inflate expenses
        1.1 * debt + 0.9 * receivables,  # property firms route income through loans
        0.7 * expenses - 0.7 * margin,
    )
    return np.choose(sector[:, None], patterns)


def make_economy(
    firm_count: int,
    last_year: int,
    seed: int,
    inflation: float = 0.03,
    *,
    distinct: tuple[str, ...] = SECTORS,
) -> Economy:
    """The `distinct` sectors evade in a way of their own, and the others as traders do."""
    generator = np.random.default_rng(seed)
    firms, grid = _firms(firm_count, generator), (firm_count, YEARS)
    large = firms.large[:, None]
    size = np.where(
        firms.large,
        generator.normal(15.6, 0.8, firm_count),
        np.minimum(generator.normal(12.5, 1.0, firm_count), 15),
    )
    prices = (1.0 + inflation) ** (np.arange(YEARS) - YEARS + 1)
    turnover = (
        100 * prices * np.exp(size[:, None] + np.cumsum(generator.normal(0, 0.13, grid), axis=1))
    )
    traits = 0.85 * generator.normal(size=(7, firm_count, 1)) + 0.53 * generator.normal(
        size=(7, *grid)
    )
    accounts = _statements(turnover, _SHAPES[firms.sector][:, None, :], traits)

    own_way = np.isin(SECTORS, distinct)[firms.sector]
    pattern = _evasion(traits, np.where(own_way, firms.sector, SECTORS.index("Sales")))
    chance = sigmoid(pattern + np.where(large, 1.0, -0.85))
    amount = np.where(large, 0.012, 0.015) * turnover * np.exp(0.2 * pattern)
    # Whether a firm evades, and by how much, is largely a habit that lasts for years.
    habit, scale = 0.8 * generator.normal(size=(2, firm_count, 1)) + 0.6 * generator.normal(
        size=(2, *grid)
    )
    found = habit < ndtri(chance)
    recovery = np.rint(found * amount * np.exp(1.1 * scale - 1.1**2 / 2)).astype(np.int64)
    return Economy(
        firms, np.arange(YEARS) + last_year - YEARS + 1, accounts, chance, amount, recovery
    )
