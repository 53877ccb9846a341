"""Replays past years: train on the audits closed before a year, and rank those opened in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from veritas_ml import training
from veritas_ml.accounts import COLUMN, SEGMENTS
from veritas_ml.arrays import Array
from veritas_ml.cases import Cases
from veritas_ml.options import TrainingOptions
from veritas_ml.paper import PaperCascade
from veritas_ml.prices import PriceIndex, estimated_index
from veritas_ml.records import Register, first_day, size_of, year_of
from veritas_ml.replay import Replay
from veritas_ml.study import prepare, shortfall
from veritas_ml.timeline import Audited

FEWEST_TEST_ROWS = 30


def _split(audited: Audited, segment: str, year: int) -> tuple[Array, Array]:
    own = audited.rows.segment == segment
    return own & (audited.labels.closed < first_day(year)), own & (_audit_year(audited) == year)


def _audit_year(audited: Audited) -> Array:
    labels = audited.labels
    return year_of(np.where(np.isnan(labels.opened), labels.closed, labels.opened))


def testable_years(audited: Audited) -> tuple[list[tuple[str, int]], list[dict[str, Any]]]:
    """The segments and years that can be replayed, and why the others cannot."""
    testable, skipped = [], []
    for segment in SEGMENTS:
        for year in np.unique(_audit_year(audited)[audited.rows.segment == segment]).tolist():
            train, test = _split(audited, segment, year)
            recovery = audited.labels.recovery
            if shortfall(segment, audited.rows.firm[train], recovery[train]):
                cause = "too few audits had closed before it"
            elif test.sum() < FEWEST_TEST_ROWS or not np.any(recovery[test] > 0):
                cause = f"it needs {FEWEST_TEST_ROWS} audited declarations and a finding"
            else:
                testable.append((segment, year))
                continue
            skipped.append({"segment": segment, "year": year, "cause": cause})
    return testable, skipped


def replay(
    register: Register,
    audited: Audited,
    segment: str,
    year: int,
    options: TrainingOptions,
    index: PriceIndex | None = None,
) -> Replay:
    train, test = _split(audited, segment, year)
    declarations = register.declarations
    filed = np.where(
        np.isnan(declarations.filed), first_day(declarations.year + 1), declarations.filed
    )
    known = declarations.take(filed < first_day(year))
    past, rows = audited.rows.take(train), audited.rows.take(test)
    study = prepare(
        segment, past, audited.labels.take(train), known, index or estimated_index(known), options
    )
    model = training.train(study, past, options).model
    paper = PaperCascade.fit(
        study.space, study.examples.matrix, study.examples.recovery, options.seed
    )
    scores, matrix = model.score(rows), study.space.matrix(rows)
    prices = float(np.median(study.space.index.level(rows.year)))
    return Replay(
        segment=segment,
        year=year,
        trained_on=len(past),
        cases=Cases(
            rows.firm,
            scores.chance,
            scores.amount,
            scores.dual_chance,
            scores.revenue_at_risk,
            size_of(rows.accounts),
        ),
        reading=replace(model.reading, threshold=model.reading.threshold * prices),
        recovery=np.maximum(audited.labels.recovery[test], 0),
        assets=rows.accounts[:, COLUMN["total_assets"]],
        turnover=rows.accounts[:, COLUMN["turnover"]],
        paper_chance=paper.chance(matrix),
        paper_ranking=paper.ranking(matrix),
    )
