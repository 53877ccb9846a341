"""The 19 financial ratios, for one declaration or a million."""

from typing import NamedTuple

import numpy as np

from veritas_ml.accounts import COLUMN
from veritas_ml.arrays import Array


class Ratio(NamedTuple):
    label: str
    unit: str
    numerator: str
    denominator: str
    less: str | None = None


RATIOS = {
    "return_on_assets": Ratio("Return on assets", "percent", "net_profit", "total_assets"),
    "operating_profit_to_assets": Ratio(
        "Operating profit to assets", "percent", "operating_profit", "total_assets"
    ),
    "gross_profit_to_assets": Ratio(
        "Gross profit to assets", "percent", "gross_profit", "total_assets"
    ),
    "return_on_equity": Ratio("Return on equity", "percent", "net_profit", "equity"),
    "gross_margin": Ratio("Gross margin", "percent", "gross_profit", "turnover"),
    "net_margin": Ratio("Net margin", "percent", "net_profit", "turnover"),
    "expenses_to_turnover": Ratio(
        "Operating expenses to turnover", "percent", "operating_expenses", "turnover"
    ),
    "current_ratio": Ratio("Current ratio", "number", "current_assets", "current_liabilities"),
    "quick_ratio": Ratio(
        "Quick ratio", "number", "current_assets", "current_liabilities", less="inventories"
    ),
    "cash_ratio": Ratio("Cash ratio", "number", "cash", "current_liabilities"),
    "working_capital_to_assets": Ratio(
        "Working capital to assets",
        "percent",
        "current_assets",
        "total_assets",
        less="current_liabilities",
    ),
    "turnover_to_assets": Ratio("Turnover to assets", "number", "turnover", "total_assets"),
    "receivables_to_turnover": Ratio(
        "Receivables to turnover", "percent", "receivables", "turnover"
    ),
    "inventories_to_turnover": Ratio(
        "Inventories to turnover", "percent", "inventories", "turnover"
    ),
    "inventory_turns": Ratio(
        "Cost of sales to inventories", "number", "cost_of_sales", "inventories"
    ),
    "fixed_assets_to_assets": Ratio(
        "Fixed assets to assets", "percent", "fixed_assets", "total_assets"
    ),
    "liabilities_to_assets": Ratio(
        "Liabilities to assets", "percent", "total_liabilities", "total_assets"
    ),
    "debt_to_equity": Ratio("Debt to equity", "number", "total_liabilities", "equity"),
    "interest_cover": Ratio("Interest cover", "number", "operating_profit", "financial_expenses"),
}
_NUMERATORS = np.array([COLUMN[ratio.numerator] for ratio in RATIOS.values()])
_DENOMINATORS = np.array([COLUMN[ratio.denominator] for ratio in RATIOS.values()])
_LESS = [(at, COLUMN[ratio.less]) for at, ratio in enumerate(RATIOS.values()) if ratio.less]


def divide(numerator: Array, denominator: Array) -> Array:
    """The quotient; unknown where the denominator is zero."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def ratios(accounts: Array) -> Array:
    numerators = accounts[:, _NUMERATORS]
    for position, account in _LESS:
        numerators[:, position] -= accounts[:, account]
    return divide(numerators, accounts[:, _DENOMINATORS])
