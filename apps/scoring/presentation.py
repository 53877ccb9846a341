"""A model set's report and a back-test, as tables and charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import charts
from apps.scoring.column_names import column_label
from apps.scoring.models import ModelSet
from apps.scoring.training_records import comparison_of
from veritas_ml.options import BLEND, LEARNER_NAMES, TrainingOptions

MEASURES = {
    "accuracy": gettext_lazy("Accuracy"),
    "precision": gettext_lazy("Precision"),
    "recall": gettext_lazy("Recall"),
    "f1": gettext_lazy("F1"),
    "auc": gettext_lazy("AUC"),
    "brier": gettext_lazy("Brier score (lower is better)"),
}
QUESTIONS = {
    "finding": gettext_lazy("Would an audit find anything?"),
    "above_threshold": gettext_lazy("Would it recover at least the threshold?"),
    "layer_2": gettext_lazy("If it finds something, does that reach the threshold?"),
    "dual_head": gettext_lazy("The dual-head network: would an audit find anything?"),
}
RANKINGS = {
    "expected": gettext_lazy("Expected recovery"),
    "veritas": gettext_lazy("Expected recovery"),
    "dual_head": gettext_lazy("Dual-head network"),
    "cascade": gettext_lazy("Cascade"),
    "paper_cascade": gettext_lazy("The paper's two forests"),
    "largest": gettext_lazy("Largest first"),
    "largest_assets": gettext_lazy("Largest assets first"),
    "largest_turnover": gettext_lazy("Largest turnover first"),
    "random": gettext_lazy("Random"),
    "perfect": gettext_lazy("Perfect foresight"),
}
COMPARED = {
    "captured_share": gettext_lazy("Captured share"),
    "auc": gettext_lazy("AUC for a finding"),
    "brier": MEASURES["brier"],
    "mae": gettext_lazy("Mean error in the amount (lower is better)"),
}
GROUPINGS = {
    "size": gettext_lazy("Size"),
    "sector": gettext_lazy("Sector"),
    "office": gettext_lazy("Office"),
}


def in_order(by_segment: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """PostgreSQL does not keep the order of JSON keys."""
    return [(segment, by_segment[segment]) for segment in ("SME", "LT") if segment in by_segment]


def labelled(stored: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "label": label, **stored[name]}
        for name, label in RANKINGS.items()
        if name in stored
    ]


def describe_options(options: Mapping[str, Any]) -> str:
    """The learner and the columns left out, and any other choice that is not the default."""
    chosen, default = TrainingOptions(**options), TrainingOptions()
    learner = _("a blend") if chosen.learner == BLEND else _(LEARNER_NAMES[chosen.learner])
    columns = "; ".join(map(column_label, chosen.exclude)) or _("none")
    others = {
        "select_features": _("Weak features are dropped."),
        "architecture": _("The network has the paper’s five layers."),
        "resample": _("The network’s rows are balanced with SMOTE."),
        "tune": _("The network is tuned."),
        "beta": _("The network’s β is %(value)s."),
        "batch_size": _("The network’s batch size is %(value)s."),
        "learning_rate": _("The network’s learning rate is %(value)s."),
    }
    sentences = [
        _("Learner: %(learner)s. Columns left out: %(columns)s.")
        % {"learner": learner, "columns": columns}
    ]
    sentences += [
        sentence % {"value": getattr(chosen, name)}
        for name, sentence in others.items()
        if getattr(chosen, name) != getattr(default, name)
    ]
    return " ".join(sentences)


def _verdict(name: str, difference: Sequence[float], comparison: Mapping[str, Any]) -> str:
    low, high = difference
    if low <= 1e-9 and high >= -1e-9:
        return _("No clear difference")
    new_is_better = (low > 0) == (name in ("captured_share", "auc"))
    better = comparison["new_set" if new_is_better else "active_set"]
    return _("Set %(set)d is better") % {"set": better}


def comparison(shown: ModelSet, active: ModelSet | None, segment: str) -> dict[str, Any] | None:
    """A sentence on how a set compares with the active one and, if there are any, the figures."""
    if active is None or active == shown:
        return None
    about = {"segment": segment, "active": active.pk}
    if segment not in active.report["segments"]:
        return {
            "segment": segment,
            "text": _("Set %(active)d has no model of %(segment)s.") % about,
        }
    stored = comparison_of(shown, active, segment)
    if stored is None:
        text = _(
            "It has not been compared with set %(active)d on the same audits, and the figures of "
            "their two reports may be of different ones. Train again to get a comparison."
        )
        return {"segment": segment, "text": text % about}
    about |= {"rows": f"{stored['rows']:,}", "earlier": stored["active_set"]}
    if "measures" in stored:
        text = _(
            "Both sets are measured on the same %(rows)s audited declarations. Each of those was "
            "judged by a model that had not trained on it."
        )
    elif stored["rows"]:
        text = _(
            "Too few audits are new to both sets for a comparison: %(rows)s. It needs 30, of which "
            "5 have a finding and 5 have none."
        )
    else:
        text = _("There are no audits that neither set has trained on, so there is no comparison.")
    if stored["only_later_audits"]:
        text += " " + _(
            "Set %(earlier)d kept no record of its audits, so only those closed since it was "
            "trained count."
        )
    rows = [
        {"name": name, "label": label, "verdict": _verdict(name, measure["difference"], stored)}
        | measure
        for name, label in COMPARED.items()
        if (measure := stored.get("measures", {}).get(name))
    ]
    return stored | {"segment": segment, "text": text % about, "table": rows}


def comparisons(shown: ModelSet, active: ModelSet | None) -> list[dict[str, Any]]:
    segments = [segment for segment, _report in in_order(shown.report["segments"])]
    return [found for segment in segments if (found := comparison(shown, active, segment))]


def _revenue_chart(grid: Sequence[float], rankings: Mapping[str, Any]) -> charts.Figure:
    traces = [
        charts.line(own["label"], grid, own["curve"], baseline=own["name"] in ("random", "perfect"))
        for own in labelled(rankings)
    ]
    return charts.figure(
        traces,
        charts.axis(_("Share of declarations audited"), percent=True, range=[0, 0.5]),
        charts.axis(_("Share of the recovery"), percent=True, range=[0, 1.02]),
    )


def _curve_chart(
    report: Mapping[str, Any], curve: str, x: str, y: str, diagonal: str
) -> charts.Figure:
    names = {"finding": _("Main model"), "dual_head": _("Dual-head network")}
    mode = "lines+markers" if curve == "calibration" else "lines"
    traces = [
        charts.line(name, **report["questions"][question][curve], mode=mode)
        for question, name in names.items()
    ]
    traces.append(charts.line(diagonal, [0, 1], [0, 1], baseline=True))
    return charts.figure(traces, charts.axis(x, percent=True), charts.axis(y, percent=True))


def segment_report(report: Mapping[str, Any]) -> dict[str, Any]:
    questions = [
        {
            "title": title,
            "rows": (own := report["questions"][name])["rows"],
            "confusion": own["model"]["confusion"],
            "measures": [
                (label, own["model"][key], own["baseline"][key]) for key, label in MEASURES.items()
            ],
        }
        for name, title in QUESTIONS.items()
    ]
    return {
        "report": report,
        "dropped_features": [column_label(name) for name in report["dropped_features"]],
        "questions": questions,
        "rankings": labelled(report["revenue"]),
        "rates": [(label, report["selection_rates"][name]) for name, label in GROUPINGS.items()],
        "revenue_chart": _revenue_chart(report["curve_grid"], report["revenue"]),
        "roc_chart": _curve_chart(
            report, "roc", _("Compliant declarations flagged"), _("Findings flagged"), _("Guessing")
        ),
        "calibration_chart": _curve_chart(
            report, "calibration", _("Chance given"), _("Share with a finding"), _("Perfect")
        ),
    }


def segment_backtest(summary: Mapping[str, Any], grid: Sequence[float]) -> dict[str, Any]:
    return {
        "rankings": [
            own
            | {
                "years": [
                    year["rankings"][own["name"]]["captured_share"] for year in summary["years"]
                ],
                "against": summary["veritas_against"].get(own["name"]),
            }
            for own in labelled(summary["rankings"])
        ],
        "years": [
            year | {"chart": _revenue_chart(grid, year["rankings"])} for year in summary["years"]
        ],
    }
