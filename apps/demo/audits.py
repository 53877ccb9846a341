"""Synthetic audits: they favour big firms, often cover several years, and close late."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from apps.demo.economy import YEARS, Economy

# Audited declarations in the VERITAS paper, for our default of 4,000 firms.
AUDITED = {False: 4_063, True: 1_903}
DEFAULT_FIRMS = 4_000
MOST_AUDITED = 50_000  # audit capacity does not grow with the register for ever
RANDOM_SHARE, OPEN_SHARE = 0.08, 0.02


def _dates(last_year: int, today: date, generator: np.random.Generator) -> tuple[date, date]:
    """It opens after the last filing, and closes one to four years after the year's end."""
    end = date(last_year, 12, 31)
    closed = end + timedelta(int(generator.integers(365, min(4 * 365, (today - end).days - 1) + 1)))
    opened = max(closed - timedelta(int(generator.integers(60, 420))), end + timedelta(200))
    return opened, closed


def make_audits(economy: Economy, today: date, seed: int) -> list[dict[str, Any]]:
    """Rows of an outcomes file, with money in cents and the firm's position as `firm`."""
    generator, firms = np.random.default_rng(seed + 1), economy.firms
    # The newest year was filed too recently for its audits to have closed.
    auditable = YEARS - 1
    turnover = economy.accounts["turnover"][:, 0]
    scale = min(len(firms) / DEFAULT_FIRMS, MOST_AUDITED / sum(AUDITED.values()))
    rows: list[dict[str, Any]] = []
    for large, target in AUDITED.items():
        own = np.flatnonzero(firms.large == large)
        at_random = generator.random(len(own)) < RANDOM_SHARE
        priority = np.where(
            at_random, turnover[own].mean() ** 0.6, turnover[own] ** 0.6
        ) / generator.exponential(size=len(own))
        order = np.argsort(-priority)
        left = round(target * scale)
        audited = 0
        for firm, random in zip(own[order].tolist(), at_random[order].tolist(), strict=True):
            if left <= 0:
                break
            audited += 1
            start = int(generator.integers(2 if large else auditable))
            while start < auditable and left > 0:
                span = min(
                    int(generator.choice((1, 2, 3), p=(0.3, 0.4, 0.3))), auditable - start, left
                )
                years = economy.years[start : start + span].tolist()
                opened, closed = _dates(years[-1], today, generator)
                rows.append(
                    {
                        "firm": firm,
                        "first_year": years[0],
                        "last_year": years[-1],
                        "opened_on": opened,
                        "closed_on": closed,
                        "recovery": int(economy.recovery[firm, start : start + span].sum()),
                        "hours": round(span * (150 if large else 38) * generator.lognormal(0, 0.3)),
                        "source": "random" if random and not large else "officer",
                    }
                )
                left -= span
                start += span if generator.random() < (0.9 if large else 0.45) else auditable
        for firm in own[order][audited : audited + round(OPEN_SHARE * audited)].tolist():
            year = int(economy.years[-2])
            opened = today - timedelta(int(generator.integers(10, 120)))
            rows.append(
                {
                    "firm": firm,
                    "first_year": year,
                    "last_year": year,
                    "opened_on": opened,
                    "source": "officer",
                }
            )
    return [row | {"case_no": f"A-{number:06d}"} for number, row in enumerate(rows, 1)]
