"""Lists of fiscal years."""

from collections.abc import Sequence


def written_years(years: Sequence[int]) -> str:
    """Three or more years in a row are written as a range, and any others one by one."""
    if len(years) > 2 and len(spans_of(years)) == 1:
        return f"{years[0]}–{years[-1]}"
    return ", ".join(map(str, years))


def spans_of(years: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last year of each unbroken run: 2020, 2021, 2024 give 2020-21 and 2024-24."""
    firsts = [year for year in years if year - 1 not in years]
    lasts = [year for year in years if year + 1 not in years]
    return list(zip(firsts, lasts, strict=True))
