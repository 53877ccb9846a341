"""One segment's training data, and whether there is enough of it."""

from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.features import FeatureSpace
from veritas_ml.folds import assign_folds
from veritas_ml.members import Examples
from veritas_ml.options import TrainingOptions
from veritas_ml.outliers import tempered
from veritas_ml.prices import PriceIndex
from veritas_ml.records import Declarations, size_of
from veritas_ml.storage import storable
from veritas_ml.timeline import Labels, Rows

FOLDS = 5
FEWEST_ROWS, FEWEST_FIRMS = 60, 15
SECTOR_ROWS, SECTOR_FIRMS = 150, 25


@storable
@dataclass(frozen=True)
class Study:
    segment: str
    space: FeatureSpace
    examples: Examples
    sectors: tuple[str, ...]  # those with enough audits to try a model of their own


def _firms(firm: Array, found: Array) -> tuple[int, int]:
    """How many taxpayers had a finding, and how many had an audited year without one."""
    return len(np.unique(firm[found])), len(np.unique(firm[~found]))


def shortfall(segment: str, firm: Array, recovery: Array) -> str | None:
    """What a segment lacks for training, as a sentence; None if it has enough."""
    with_finding, without = _firms(firm, recovery > 0)
    needs = [
        (len(firm), FEWEST_ROWS, "declarations with a closed audit"),
        (with_finding, FEWEST_FIRMS, "taxpayers with a finding"),
        (without, FEWEST_FIRMS, "audited taxpayers without a finding"),
    ]
    lacks = [f"{least} {what} (it has {has})" for has, least, what in needs if has < least]
    return f"{segment} is not scored: a model needs {', and '.join(lacks)}." if lacks else None


def prepare(
    segment: str,
    rows: Rows,
    labels: Labels,
    population: Declarations,
    index: PriceIndex,
    options: TrainingOptions,
) -> Study:
    space = FeatureSpace.fit(rows, population, index, options.exclude)
    found, level = labels.recovery > 0, index.level(rows.year)
    recorded = np.maximum(labels.recovery, 0) / level
    recovery = tempered(recorded, size_of(rows.accounts) / level, rows.firm)
    examples = Examples(
        matrix=space.matrix(rows),
        found=found,
        recovery=recovery,
        firm=rows.firm,
        year=rows.year,
        sector=rows.sector,
        fold=assign_folds(found, rows.firm, FOLDS, options.seed),
        years_in_total=labels.years_in_total,
        lowered=recovery < recorded,
    )
    sectors = tuple(
        sector
        for sector in space.sectors
        if SECTOR_ROWS <= (own := rows.sector == sector).sum() <= len(rows) - SECTOR_ROWS / 3
        and min(_firms(rows.firm[own], found[own])) >= SECTOR_FIRMS
    )
    return Study(segment, space, examples, sectors if segment == "SME" else ())
