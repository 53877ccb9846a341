"""The columns of model sets that were stored without the names of their features.

Releases 0.1.0 and 0.1.1 stored such sets. Never edit this list: those models read their columns
in this order, whatever accounts and features have been added since.
"""

FIRST_FEATURES = (
    "fixed_assets", "inventories", "receivables", "cash", "current_assets", "total_assets",
    "payables", "tax_payable", "current_liabilities", "long_term_debt", "total_liabilities",
    "equity", "retained_earnings", "turnover", "cost_of_sales", "gross_profit",
    "operating_expenses", "operating_profit", "financial_expenses", "profit_before_tax",
    "net_profit", "return_on_assets", "operating_profit_to_assets", "gross_profit_to_assets",
    "return_on_equity", "gross_margin", "net_margin", "expenses_to_turnover", "current_ratio",
    "quick_ratio", "cash_ratio", "working_capital_to_assets", "turnover_to_assets",
    "receivables_to_turnover", "inventories_to_turnover", "inventory_turns",
    "fixed_assets_to_assets", "liabilities_to_assets", "debt_to_equity", "interest_cover",
    "turnover_growth", "total_assets_growth", "operating_expenses_growth",
    "total_liabilities_growth", "gross_margin_change", "net_margin_change",
    "return_on_assets_change", "expenses_to_turnover_change", "equity_gap", "balance_gap", "size",
    "earlier_audits", "earlier_findings", "last_result", "earlier_adjustment", "activity_code",
)  # fmt: skip
FIRST_SIZE_COLUMN = FIRST_FEATURES.index("size")
