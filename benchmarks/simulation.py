"""Whether the methods do what they claim, on synthetic registers whose truth is known.

Nothing here says how accurate the models are on real audits.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_limits

from apps.demo.economy import make_economy
from tests import synthetic
from veritas_ml import metrics
from veritas_ml.arrays import matches
from veritas_ml.cases import Cases, merge_years
from veritas_ml.records import size_of
from veritas_ml.timeline import current_rows

LISTS, CASES = 10, 50


def _covered(economy, register, model):
    """For lists from separate tenths of the firms: whether the interval held the outcome."""
    rows, audits = current_rows(register), register.audits
    row, audit = matches(audits.firm, rows.firm)
    done = row[
        (audits.first_year[audit] <= rows.year[row]) & (rows.year[row] <= audits.last_year[audit])
    ]
    rows = rows.take((rows.segment == "SME") & ~np.isin(np.arange(len(rows)), done))
    scores = model.score(rows)
    cases = merge_years(Cases(rows.firm, scores.chance, scores.amount, *[scores.chance] * 3))
    actual = np.bincount(rows.firm, economy.recovery[rows.firm, rows.year - economy.years[0]]) / 100
    for part in range(LISTS):
        own = cases.take(cases.firm % LISTS == part)
        own = own.take(np.argsort(-own.expected)[:CASES])
        forecast = model.reading.spread.forecast(own.chance, own.amount)
        yield forecast.low <= actual[own.firm].sum() <= forecast.high


def trial(seed, distinct):
    economy = make_economy(4_000, synthetic.LAST_YEAR, seed, distinct=distinct)
    register = synthetic.register_of(economy, seed)
    model, rows = synthetic.train(register, seed=seed).model, synthetic.newest(register)
    # The true model knows a firm's figures but not its habits, which an earlier audit betrays.
    rows = rows.take(np.isnan(rows.past_recovery[:, 0]))
    scores = model.score(rows)
    rankings = (
        size_of(rows.accounts),
        scores.chance * scores.amount,
        (economy.chance * economy.amount)[rows.firm, -1],
    )
    return {
        "sectors": set(model.recipe.sectors),
        "captured": [
            metrics.captured_share(own, economy.recovery[rows.firm, -1]) for own in rankings
        ],
        "covered": list(_covered(economy, register, model)),
    }


def no_signal(make, seed):
    return synthetic.train(make(seed, 4_000)).report["auc"]


def main(first):
    seeds = range(first, first + 10)
    with ProcessPoolExecutor(
        mp_context=get_context("spawn"), initializer=threadpool_limits, initargs=[1]
    ) as pool:
        own = list(pool.map(trial, seeds, [("Manufacturing",)] * 10))
        alike = list(pool.map(trial, [seed + 10 for seed in seeds], [()] * 10))
        print(
            "Seeds in which Manufacturing, with its own pattern, got a model:",
            sum("Manufacturing" in each["sectors"] for each in own),
        )
        print(
            "Seeds in which any sector got one, though all were alike:",
            sum(bool(each["sectors"]) for each in alike),
        )
        largest, ours, true = np.mean([each["captured"] for each in own + alike], axis=0)
        print(f"Captured share: largest {largest:.3f}, ours {ours:.3f}, true model {true:.3f}")
        print(f"Share of the true model's gain: {(ours - largest) / (true - largest):.0%}")
        covered = np.ravel([each["covered"] for each in own + alike])
        print(f"90% intervals held {covered.mean():.1%} of {len(covered)} lists")
        for make in (synthetic.with_random_labels, synthetic.with_late_answers):
            print(
                f"AUC {make.__name__}:", np.round(list(pool.map(no_signal, [make] * 2, seeds)), 3)
            )
        both = pool.map(synthetic.under_inflation, [first] * 2, (0, 0.4), [4_000] * 2)
        for inflation, (flagged, ratio) in zip((0, 0.4), both, strict=True):
            print(
                f"Inflation {inflation:.0%}: {flagged:.1%} flagged, forecast {ratio:.3f} of actual"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="the first of twenty")
    main(parser.parse_args().seed)
