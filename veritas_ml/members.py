"""The candidate models of one segment, all fitted on the same training rows."""

from dataclasses import dataclass, replace

import numpy as np

from veritas_ml.arrays import Array, Columns
from veritas_ml.elimination import eliminate
from veritas_ml.learners.anchor import fit_anchor
from veritas_ml.learners.base import Explained
from veritas_ml.learners.dual_head import NETWORK, NETWORK_REVENUE
from veritas_ml.learners.linear import fit_logistic
from veritas_ml.learners.trees import fit_amount_forest, fit_boosting_stages, fit_forest
from veritas_ml.options import BLEND, TrainingOptions
from veritas_ml.storage import storable

ANCHOR, AMOUNT_FOREST, AMOUNT_BOOSTING = "anchor", "amount forest", "amount boosting"
BOOSTING = "boosting "
SECTOR_MARK = "::"


@storable
@dataclass(frozen=True)
class Examples(Columns):
    """Audited declarations of one segment. `recovery` is in constant money, and `tempered`."""

    matrix: Array
    found: Array
    recovery: Array
    firm: Array
    year: Array
    sector: Array
    fold: Array
    years_in_total: Array
    lowered: Array  # whether tempering changed the recovery


@storable
@dataclass(frozen=True)
class Members:
    models: dict[str, Explained]
    kept_features: Array
    network_settings: dict[str, float]


def _chance_models(examples: Examples, options: TrainingOptions) -> dict[str, Explained]:
    matrix, found, seed = examples.matrix, examples.found, options.seed
    if options.learner != BLEND:
        from veritas_ml.learners.catalogue import fit_to_store

        return {options.learner: fit_to_store(options.learner, matrix, found, examples.firm, seed)}
    stages = fit_boosting_stages(matrix, found, seed)
    return {
        "forest": fit_forest(matrix, found, seed),
        "logistic": fit_logistic(matrix, found, seed),
        **{f"{BOOSTING}{rounds}": trees for rounds, trees in stages.items()},
    }


def fit_members(examples: Examples, sectors: tuple[str, ...], options: TrainingOptions) -> Members:
    from veritas_ml.learners.dual_head_training import fit_dual_head

    matrix, found, seed = examples.matrix, examples.found, options.seed
    log_amount = np.log(np.where(found, examples.recovery, 1))
    anchor = fit_anchor(matrix[found], log_amount[found])
    correction = log_amount - anchor.margin(matrix)
    (boosted,) = fit_boosting_stages(matrix[found], correction[found], seed, (80,)).values()
    network = fit_dual_head(matrix, found, correction, examples.firm, options)
    models: dict[str, Explained] = {
        ANCHOR: anchor,
        AMOUNT_FOREST: fit_amount_forest(matrix[found], correction[found], seed),
        AMOUNT_BOOSTING: boosted,
        NETWORK: network.chance,
        NETWORK_REVENUE: network.revenue,
    }

    kept = np.ones(matrix.shape[1], dtype=bool)
    if options.select_features:
        kept = eliminate(matrix, found, examples.firm, seed).kept
        # No learner uses a column that was empty throughout its training.
        examples = replace(examples, matrix=np.where(kept, matrix, np.nan))
    models |= _chance_models(examples, options)
    for sector in sectors:
        own = _chance_models(examples.take(examples.sector == sector), options)
        models |= {f"{sector}{SECTOR_MARK}{name}": model for name, model in own.items()}
    return Members(models, kept, network.chosen)
