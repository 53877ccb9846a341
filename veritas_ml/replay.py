"""A past year as a model would have seen it, and how each ranking did in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from veritas_ml import metrics
from veritas_ml.arrays import Array
from veritas_ml.cases import Cases, judge, merge_years
from veritas_ml.recovery import Reading
from veritas_ml.storage import storable


@storable
@dataclass(frozen=True)
class Replay:
    """One year's audited declarations, as scored by a model that had not seen that year."""

    segment: str
    year: int
    trained_on: int
    cases: Cases
    reading: Reading
    recovery: Array
    assets: Array
    turnover: Array
    paper_chance: Array
    paper_ranking: Array

    def rankings(self) -> dict[str, Array]:
        ours = {"veritas": "expected", "dual_head": "dual_head", "cascade": "cascade"}
        return {
            name: judge(self.cases, strategy, self.reading)[1] for name, strategy in ours.items()
        } | {
            "paper_cascade": self.paper_ranking,
            "largest_assets": self.assets,
            "largest_turnover": self.turnover,
            "random": np.zeros(len(self.recovery)),  # all tied: the mean of every shuffle
            "perfect": self.recovery,
        }


def _year_summary(replayed: Replay) -> dict[str, Any]:
    recovery, found = replayed.recovery, replayed.recovery > 0
    cases = merge_years(replayed.cases)
    return {
        "year": replayed.year,
        "trained_on": replayed.trained_on,
        "rows": len(recovery),
        "actual": float(recovery.sum()),
        "forecast": replayed.reading.spread.forecast(cases.chance, cases.amount)._asdict(),
        "auc": metrics.auc(found, replayed.cases.chance),
        "guessing": replayed.reading.guessing,
        "paper_auc": metrics.auc(found, replayed.paper_chance),
        "rankings": {
            name: {
                "captured_share": metrics.captured_share(score, recovery),
                "hit_rate": metrics.hit_rate(score, found),
                "curve": metrics.revenue_curve(score, recovery).round(4).tolist(),
            }
            for name, score in replayed.rankings().items()
        },
    }


def _captured_draws(replays: Sequence[Replay], draws: int) -> dict[str, Array]:
    """A paired bootstrap: each draw resamples taxpayers once, for all rankings and years."""
    owner = np.concatenate([np.full(len(each.recovery), at) for at, each in enumerate(replays)])
    recovery = np.concatenate([each.recovery for each in replays])
    rankings = [each.rankings() for each in replays]
    scores = [np.concatenate([year[name] for year in rankings]) for name in rankings[0]]

    def captured(rows: Array) -> Array:
        years = [rows[owner[rows] == at] for at in range(len(replays))]
        years = [year for year in years if recovery[year].any()] or [rows]
        shares = [
            [metrics.captured_share(s[year], recovery[year]) for s in scores] for year in years
        ]
        return np.asarray(np.mean(shares, axis=0))

    firms = np.concatenate([each.cases.firm for each in replays])
    return dict(zip(rankings[0], metrics.bootstrap(captured, firms, draws).T, strict=True))


def _auc(replays: Sequence[Replay], draws: int) -> dict[str, Any]:
    """For a finding, over all years together: ours, the paper's forest's, and the paired gain."""
    columns = [
        (own.cases.firm, own.recovery > 0, own.cases.chance, own.paper_chance) for own in replays
    ]
    firms, found, ours, theirs = map(np.concatenate, zip(*columns, strict=True))

    def gain(rows: Array) -> float:
        return metrics.auc(found[rows], ours[rows]) - metrics.auc(found[rows], theirs[rows])

    return {
        "veritas": metrics.auc(found, ours),
        "paper": metrics.auc(found, theirs),
        "gain": metrics.interval(metrics.bootstrap(gain, firms, draws)),
    }


def summarise(replays: Sequence[Replay], draws: int = 500) -> dict[str, Any]:
    """One segment's years, and their mean with 90% intervals."""
    years = [_year_summary(each) for each in replays]
    sampled = _captured_draws(replays, draws)

    def mean(name: str, measure: str) -> float:
        return float(np.mean([year["rankings"][name][measure] for year in years]))

    def ratio(ours: str, theirs: str) -> dict[str, Any]:
        return {
            "ratio": mean(ours, "captured_share") / max(mean(theirs, "captured_share"), 1e-6),
            "interval": metrics.interval(sampled[ours] / np.maximum(sampled[theirs], 1e-6)),
        }

    return {
        "years": years,
        "auc": _auc(replays, draws),
        "rankings": {
            name: {
                "captured_share": mean(name, "captured_share"),
                "interval": metrics.interval(sampled[name]),
                "hit_rate": mean(name, "hit_rate"),
            }
            for name in sampled
        },
        "veritas_against": {name: ratio("veritas", name) for name in sampled if name != "veritas"},
        "dual_head_against": {"paper_cascade": ratio("dual_head", "paper_cascade")},
    }
