"""The blank expert survey: the Lemurs study's 22 factors, in their five groups."""

import pyarrow as pa

TARGET = "impact"
FACTORS = {
    "Economic": (
        "accounting",
        "concealed income",
        "money laundering",
        "sham jobs and illicit trade",
        "economic crisis",
    ),
    "Social": (
        "copying other taxpayers",
        "rule of law",
        "the media",
        "taxpayers' schooling",
        "trust in political institutions",
        "civic engagement",
    ),
    "Legal": ("tax exemptions", "complex and unstable tax law", "unclear or conflicting tax law"),
    "Domestic": (
        "red tape and tax structure",
        "weak incentives and penalties",
        "weak oversight of assessment and collection",
    ),
    "Cultural and political": (
        "weak tax culture",
        "distrust of government and of tax fairness",
        "taxpayer education",
        "not knowing that the system is fair",
        "official corruption",
    ),
}


def template() -> dict[str, pa.Table]:
    names = [f"{group}: {factor}" for group, own in FACTORS.items() for factor in own]
    columns = [("respondent", pa.string()), *((name, pa.int64()) for name in [*names, TARGET])]
    return {"Survey": pa.schema(columns).empty_table()}
