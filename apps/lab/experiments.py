"""The lab's jobs. Each takes a `table`: a file with its label, or a question to the register."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from apps.core import files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.jobs.parts import one_blas_thread, run_parts
from apps.jobs.run import Run
from apps.lab.from_file import from_file
from apps.lab.from_register import from_register
from apps.lab.models import Experiment
from apps.lab.questions import QUESTIONS, RULES
from veritas_ml import metrics
from veritas_ml.comparison import Labelled, cross_validate
from veritas_ml.elimination import eliminate
from veritas_ml.factors import study_factors
from veritas_ml.learners.catalogue import LEARNERS
from veritas_ml.storage import pack, unpack

ELIMINATION = "elimination"
FEWEST_OF_A_CLASS, FEWEST_RESPONDENTS = 10, 10


def _read(run: Run, table: dict[str, Any], *, classes: bool) -> tuple[Labelled, str]:
    """The rows, and what they are about."""
    run.progress(0.02, "Reading")
    if "file" in table:
        labelled, notices = from_file(**table, classes=classes)
        subject = f"{table['file']['name']}: {table['label']}"
    else:
        labelled, notices = from_register(**table)
        parts = [
            QUESTIONS[table["question"]],
            table["sector"],
            RULES["income"] if table["rule"] == "income" else "",
        ]
        subject = " · ".join(map(str, filter(None, parts)))
        notices += [
            "This data is synthetic, and says nothing about real audits."
        ] * Policy.current().synthetic
    if len(labelled) < FEWEST_RESPONDENTS:
        raise Refusal(
            f"The lab needs at least {FEWEST_RESPONDENTS} labelled rows, and has {len(labelled)}."
        )
    if not np.any(np.fmax.reduce(labelled.matrix) > np.fmin.reduce(labelled.matrix)):
        raise Refusal("No column but the label varies, so there is nothing to learn from.")
    run.result.update(notices=notices, from_register="file" not in table)
    return labelled, subject


def _keep(run: Run, subject: str) -> None:
    with run.publishing():
        kept = Experiment.objects.create(
            kind=run.job.kind, subject=subject[:300], result=run.result, created_by=run.user
        )
        run.result["experiment"] = kept.pk


@one_blas_thread()
def compare_part(run: Run, key: str, learner: str, folds: int, seed: int) -> None:
    table = unpack(files.get(key))
    if learner == ELIMINATION:
        curve = eliminate(table.matrix, table.target, table.groups, seed)
        run.result.update(
            features=curve.sizes,
            auc=curve.scores,
            kept=np.array(table.names)[curve.kept].tolist(),
        )
    else:
        run.result.update(cross_validate(LEARNERS[learner], table, folds, seed))


@one_blas_thread()
def compare(run: Run, table: dict[str, Any], learners: list[str], folds: int, seed: int) -> None:
    labelled, subject = _read(run, table, classes=True)
    rarer = min(len(set(labelled.groups[labelled.target == own])) for own in (False, True))
    if rarer < (needed := max(folds, FEWEST_OF_A_CLASS)):
        raise Refusal(
            f"With {folds} folds, each class needs {needed} separate cases. One has {rarer}."
        )
    key = run.share("table", pack(labelled))
    names = [*learners, ELIMINATION]
    parts = [{"key": key, "learner": name, "folds": folds, "seed": seed} for name in names]
    results = dict(
        zip(
            names,
            run_parts(run, "compare_part", parts, "Cross-validating", (0.05, 1)),
            strict=True,
        )
    )
    run.result.update(
        rows=len(labelled),
        positives=int(labelled.target.sum()),
        features=len(labelled.names),
        folds=folds,
        seed=seed,
        baseline=metrics.trivial_classification(labelled.target),
        elimination=results.pop(ELIMINATION),
        learners=results,
    )
    _keep(run, subject)


@one_blas_thread()
def factors(run: Run, table: dict[str, Any], seed: int) -> None:
    labelled, subject = _read(run, table, classes=False)
    if "file" not in table:  # features that this register never fills are no factors
        filled = np.asarray(~np.isnan(labelled.matrix).all(axis=0))
        labelled = replace(
            labelled,
            matrix=labelled.matrix[:, filled],
            names=tuple(compress(labelled.names, filled)),
        )
    run.progress(0.1, "Fitting and testing the network")
    run.result.update(study_factors(labelled, seed), seed=seed)
    _keep(run, subject)
