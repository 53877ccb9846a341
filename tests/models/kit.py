"""Small registers whose audits are known to hold a signal, or none."""

import numpy as np

from tests.kit import load


def load_audited(firms=range(300), *, signal=True, segment="SME", seed=0, closed="2024-01-01"):
    """One audited year for each firm. With `signal`, a low margin makes a finding likelier."""
    generator = np.random.default_rng([seed, firms[0]])
    turnover = generator.lognormal(12, 1, len(firms)).round()
    margin = generator.uniform(0, 0.2, len(firms))
    found = generator.random(len(firms)) < (0.9 - 4.2 * margin if signal else 0.45)
    recovery = (found * turnover * generator.lognormal(-4, 0.6, len(firms))).round()
    load(
        "declarations",
        "tin,fiscal_year,segment,turnover,net_profit,x_staff_count\n"
        + "".join(
            f"{firm:04},2022,{segment},{sales:.0f},{sales * share:.0f},{firm % 7}\n"
            for firm, sales, share in zip(firms, turnover, margin, strict=True)
        ),
    )
    load(
        "outcomes",
        "tin,fiscal_year,closed_on,recovery\n"
        + "".join(
            f"{firm:04},2022,{closed},{amount:.0f}\n"
            for firm, amount in zip(firms, recovery, strict=True)
        ),
    )
    return recovery
