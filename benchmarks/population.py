"""From how many random audits the intervals on under-reporting hold. The firms are synthetic."""

import numpy as np

from apps.demo.economy import make_economy
from veritas_ml import population
from veritas_ml.random_draw import inclusion_chances

SAMPLES = 400


def simulate(recovery, size, generator):
    top = np.sort(recovery)[-len(recovery) // 100 :].sum() / recovery.sum()
    print(f"\nThe top 1% of firms hold {top:.0%} of the money")
    print("Audits  Findings  Rate held  Money held")
    for audits in (15, 30, 75, 150, 300, 600):
        chance, held = inclusion_chances(size.astype(float), audits), []
        for _ in range(SAMPLES):
            drawn = generator.random(len(chance)) < chance
            found, weight = recovery[drawn], 1 / chance[drawn]
            rate, mean = population.rate(found > 0, weight), population.mean(found, weight)
            held.append(
                (
                    np.sum(found > 0),
                    rate.low <= np.mean(recovery > 0) <= rate.high,
                    mean.low <= recovery.mean() <= mean.high,
                )
            )
        print("{:6}  {:8.0f}  {:9.0%}  {:10.0%}".format(audits, *np.mean(held, axis=0)))


if __name__ == "__main__":
    economy, generator = make_economy(100_000, 2024, 1), np.random.default_rng(1)
    small = ~economy.firms.large
    recovery, size = economy.recovery[small, -1] / 100, economy.accounts["total_assets"][small, -1]
    for spread in (0, 1.5):
        simulate(recovery * generator.lognormal(0, spread, len(size)), size, generator)
