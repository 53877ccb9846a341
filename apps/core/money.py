"""Money is whole minor units in 64-bit integers. This converts to and from it."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

THREE_DECIMALS = {"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"}
WHOLE_DIGITS = 15
_EXACT = Context(prec=60)


@dataclass(frozen=True)
class Currency:
    code: str = ""

    @property
    def decimals(self) -> int:
        return 3 if self.code in THREE_DECIMALS else 2

    @property
    def scale(self) -> int:
        return int(10**self.decimals)

    def minor(self, amount: Decimal | float | str) -> int:
        """Halves round away from zero."""
        return int(
            Decimal(str(amount)).scaleb(self.decimals, _EXACT).to_integral_value(ROUND_HALF_UP)
        )

    def exact(self, minor: int) -> Decimal:
        return Decimal(minor).scaleb(-self.decimals)

    def written(self, minor: int) -> str:
        return f"{self.exact(minor):,f}"


def grouped(amount: Decimal | float) -> str:
    """An estimate, as people read it: whole units, and cents only where they matter."""
    return f"{amount:,.2f}" if 0 < abs(float(amount)) < 100 else f"{amount:,.0f}"


def compact(amount: float) -> str:
    for size, word in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(amount) >= size:
            return f"{amount / size:,.2f}{word}"
    return grouped(amount)
