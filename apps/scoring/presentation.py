"""A model set's report and a back-test, as tables and charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import charts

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


def segment_report(report: Mapping[str, Any], active: Mapping[str, Any] | None) -> dict[str, Any]:
    questions = [
        {
            "title": title,
            "rows": (own := report["questions"][name])["rows"],
            "confusion": own["model"]["confusion"],
            "measures": [
                (
                    label,
                    own["model"][key],
                    own["baseline"][key],
                    active["questions"][name]["model"][key] if active else None,
                )
                for key, label in MEASURES.items()
            ],
        }
        for name, title in QUESTIONS.items()
    ]
    return {
        "report": report,
        "active": active,
        "questions": questions,
        "rankings": [
            own | {"active": active and active["revenue"][own["name"]]["captured_share"]}
            for own in labelled(report["revenue"])
        ],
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
