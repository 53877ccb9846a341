"""The blank expert survey: the Lemurs study's 22 factors, in their five groups."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from apps.intake.fields import letters
from veritas_ml.arrays import Array

TARGET = "impact"
LOWEST_RATING, HIGHEST_RATING = 1, 5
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
HEADERS = [f"{group}: {factor}" for group, factors in FACTORS.items() for factor in factors]


def template() -> dict[str, pa.Table]:
    columns = [("respondent", pa.string()), *((name, pa.int64()) for name in [*HEADERS, TARGET])]
    return {"Survey": pa.schema(columns).empty_table()}


def wrong_ratings(headers: list[str], numeric: Mapping[int, Array]) -> list[tuple[int, int]]:
    """The row and column of each rating that is off the scale, from the top of the table.

    A table is the survey if it has one of the survey's factors. Its other columns, such as the
    target or an added factor, are ratings if most of their values are on the scale. They may
    instead be measurements, such as an expert's years of service.
    """
    factor_names = set(map(letters, HEADERS))
    factors = {column for column in numeric if letters(headers[column]) in factor_names}
    if not factors:
        return []
    wrong = []
    for column, values in numeric.items():
        off_scale = (values < LOWEST_RATING) | (values > HIGHEST_RATING)
        if column in factors or 2 * off_scale.sum() < np.sum(~np.isnan(values)):
            wrong += [(row, column) for row in np.flatnonzero(off_scale).tolist()]
    return sorted(wrong)
