"""What random audits say about all taxpayers."""

import numpy as np
import pytest

from veritas_ml import population


@pytest.mark.parametrize("audits", [200, 1_500])
def test_the_intervals_do_not_depend_on_the_order_of_the_audits(audits):
    generator = np.random.default_rng(0)
    recovery = (generator.random(audits) < 0.4) * generator.lognormal(8, 1.5, audits)
    weight, order = generator.uniform(1, 50, audits), generator.permutation(audits)
    assert population.money(recovery[order], weight[order]) == population.money(recovery, weight)
    found = recovery > 0
    assert population.rate(found[order], weight[order]) == population.rate(found, weight)
