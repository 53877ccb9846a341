"""The accounts of a declaration, and the sums that should hold between them."""

from collections.abc import Mapping
from typing import NamedTuple

BALANCE_SHEET = {
    "fixed_assets": "Fixed assets",
    "inventories": "Inventories",
    "receivables": "Receivables",
    "cash": "Cash",
    "current_assets": "Current assets",
    "total_assets": "Total assets",
    "payables": "Payables",
    "tax_payable": "Tax payable",
    "current_liabilities": "Current liabilities",
    "long_term_debt": "Long-term debt",
    "total_liabilities": "Total liabilities",
    "equity": "Equity",
    "retained_earnings": "Retained earnings",
}
INCOME_STATEMENT = {
    "turnover": "Turnover",
    "cost_of_sales": "Cost of sales",
    "gross_profit": "Gross profit",
    "operating_expenses": "Operating expenses",
    "operating_profit": "Operating profit",
    "financial_expenses": "Financial expenses",
    "profit_before_tax": "Profit before tax",
    "net_profit": "Net profit",
}
LABELS = BALANCE_SHEET | INCOME_STATEMENT
ACCOUNTS = tuple(LABELS)
COLUMN = {name: position for position, name in enumerate(ACCOUNTS)}
AUDIT_AMOUNTS = ("recovery", "tax_before", "tax_after", "income_before", "income_after")
SEGMENTS = ("SME", "LT")


class Identity(NamedTuple):
    total: str
    parts: tuple[str, ...]
    exact: bool  # otherwise the total also holds items that we have no account for


class Mismatch(NamedTuple):
    identity: Identity
    total: int
    parts: int


IDENTITIES = (
    Identity("total_assets", ("total_liabilities", "equity"), exact=True),
    Identity("turnover", ("cost_of_sales", "gross_profit"), exact=True),
    Identity("total_assets", ("fixed_assets", "current_assets"), exact=False),
    Identity("current_assets", ("inventories", "receivables", "cash"), exact=False),
    Identity("current_liabilities", ("payables", "tax_payable"), exact=False),
    Identity("total_liabilities", ("current_liabilities", "long_term_debt"), exact=False),
)
ROUNDING_SHARE = 0.001


def mismatches(amounts: Mapping[str, int | None]) -> list[Mismatch]:
    """The sums that fail by more than rounding. A sum with an unknown account is not judged."""
    found = []
    for identity in IDENTITIES:
        total = amounts.get(identity.total)
        known = [amount for name in identity.parts if (amount := amounts.get(name)) is not None]
        if total is None or len(known) < len(identity.parts):
            continue
        excess = sum(known) - total
        if (abs(excess) if identity.exact else excess) > ROUNDING_SHARE * abs(total):
            found.append(Mismatch(identity, total, sum(known)))
    return found
