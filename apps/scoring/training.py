"""The training job."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from apps.core import events, files
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.jobs.parts import one_blas_thread, run_parts
from apps.jobs.run import Run
from apps.scoring.column_names import find_columns
from apps.scoring.history import History, price_index, read_history
from apps.scoring.models import ModelSet, Sheet
from apps.scoring.training_records import audit_keys, compare_with, record_key
from veritas_ml import model_set as ml
from veritas_ml import training
from veritas_ml.accounts import SEGMENTS
from veritas_ml.members import fit_members
from veritas_ml.options import TrainingOptions
from veritas_ml.rates import score_newest, selection_rates
from veritas_ml.storage import pack, unpack
from veritas_ml.study import FOLDS, Study, prepare, shortfall
from veritas_ml.timeline import Audited, audited_rows
from veritas_ml.training_record import TrainingRecord
from veritas_ml.verdict import judge_folds

LIBRARIES = ("veritas", "numpy", "scikit-learn", "jax")
LEFT_OUT = {
    "no_declaration": "have no declaration on file",
    "filed_after_audit_opened": (
        "were first filed after their audit opened, and so may hold its answer"
    ),
    "not_covered": "are of activities that the models do not cover",
}


def options_of(given: dict[str, Any]) -> TrainingOptions:
    return replace(TrainingOptions(**given), exclude=tuple(given.get("exclude", ())))


@one_blas_thread()
def train_part(
    run: Run,
    study: str,
    options: dict[str, Any],
    fold: int | None = None,
    folds: Sequence[str] = (),
) -> None:
    """Fit without one `fold`, judge the outputs of all `folds`, or else fit on every row."""
    own, chosen = unpack(files.get(study)), options_of(options)
    if fold is not None:
        run.keep(pack(training.fit_fold(own, fold, chosen)))
    elif folds:
        run.keep(pack(judge_folds(own, [unpack(files.get(key)) for key in folds])))
    else:
        run.keep(pack(fit_members(own.examples, own.sectors, chosen)))


def _studies(
    history: History, audited: Audited, policy: Policy, options: TrainingOptions
) -> tuple[list[Study], dict[str, Any]]:
    declarations = history.register.declarations
    index = price_index(policy, declarations)
    studies, not_scored = [], {}
    for segment in SEGMENTS:
        own = audited.rows.segment == segment
        rows, labels = audited.rows.take(own), audited.labels.take(own)
        if lacks := shortfall(segment, rows.firm, labels.recovery):
            not_scored[segment] = lacks
        else:
            studies.append(prepare(segment, rows, labels, declarations, index, options))
    notices = [
        f"{count:,} audited years were left out: they {LEFT_OUT[cause]}."
        for cause, count in audited.left_out.items()
        if count
    ]
    if not studies:
        raise Refusal(" ".join(["Nothing was trained.", *not_scored.values(), *notices]))
    return studies, {
        "not_scored": not_scored,
        "left_out": audited.left_out,
        "notices": notices,
        "synthetic": policy.synthetic,
        "prices": dict(
            zip(map(str, index.years), np.exp(index.log_levels).round(4).tolist(), strict=True)
        ),
    }


def _fit(
    run: Run, history: History, audited: Audited, studies: list[Study], options: TrainingOptions
) -> tuple[dict[str, training.Trained], dict[str, TrainingRecord]]:
    parts = [
        {"study": run.share(study.segment, pack(study)), "options": asdict(options)}
        for study in studies
    ]
    first = [part | {"fold": fold} for part in parts for fold in range(FOLDS)]
    fitted = iter(run_parts(run, "train_part", first, "Fitting the models", (0.1, 0.75)))
    second = [
        step
        for part in parts
        for step in (part, part | {"folds": [next(fitted)["key"] for _ in range(FOLDS)]})
    ]
    ended = run_parts(run, "train_part", second, "Calibrating", (0.75, 0.95))
    results = (unpack(files.get(result["key"])) for result in ended)
    population, active, trained, records = history.population(), ModelSet.active(), {}, {}
    for study, members, verdict in zip(studies, results, results, strict=True):
        current = population.take(population.segment == study.segment)
        if not len(current):  # every firm has since been refiled under the other segment
            current = audited.rows
        rows = audited.rows.take(audited.rows.segment == study.segment)
        trained[study.segment] = done = training.assemble(study, members, verdict, current)
        records[study.segment] = record = TrainingRecord(
            reading=done.model.reading,
            keys=audit_keys(rows),
            price_level=study.space.index.level(rows.year),
            held_out=done.held_out,
            newest=score_newest(done.model, current, history.office[current.firm]),
        )
        done.report["selection_rates"] = selection_rates(record.newest, record.reading)
        if active:
            audits = history.register.audits
            done.report["comparison"] = compare_with(active, study, record, rows, audits)
    return trained, records


@one_blas_thread()
def train(run: Run, options: dict[str, Any] | None = None, promote: bool = False) -> None:
    """The first model set is promoted unasked. None is while a column gives the answer away."""
    chosen, policy = options_of(options or {}), Policy.current()
    run.progress(0.02, "Reading the audits")
    history = read_history(policy)
    indicators = history.register.declarations.indicator_names
    chosen = replace(chosen, exclude=find_columns(chosen.exclude, indicators))
    audited = audited_rows(history.register)
    studies, report = _studies(history, audited, policy, chosen)
    trained, records = _fit(run, history, audited, studies, chosen)
    report["segments"] = {segment: each.report for segment, each in trained.items()}
    packed = pack(
        ml.ModelSet({segment: each.model for segment, each in trained.items()}),
        seed=chosen.seed,
        features={segment: each.report["features"] for segment, each in trained.items()},
        libraries={name: version(name) for name in LIBRARIES},
    )
    packed_records = {segment: pack(record) for segment, record in records.items()}
    with run.publishing():
        model_set = ModelSet.objects.create(
            created_by=run.user,
            options=asdict(chosen),
            report=report,
            checksum=hashlib.sha256(packed).hexdigest(),
        )
        files.put(model_set.file_key, packed)
        for segment, packed_record in packed_records.items():
            files.put(record_key(model_set, segment), packed_record)
        events.record(run.user, "train", f"model set {model_set.pk}")
        promoted = (promote or not Sheet.objects.live().exists()) and not model_set.leaks
        run.result.update(model_set=model_set.pk, promoted=promoted)
        if promoted:
            run.then("score", model_set=model_set.pk)
