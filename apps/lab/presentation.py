"""An experiment's result, as rows, charts and a verdict."""

from typing import Any

from django.utils.translation import gettext as _

from apps.core import charts
from veritas_ml.options import LAYER_ONE, LEARNER_NAMES, MEASURES

CURVES = 6


def ranked(result: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return sorted(result["learners"].items(), key=lambda pair: (-pair[1]["auc"], pair[0]))


def _convergence(searches: dict[str, list[float]]) -> charts.Figure | None:
    traces = [
        charts.line(
            name,
            [at / (len(own) - 1) for at in range(len(own))],
            [loss / (own[0] or 1) for loss in own],
        )
        for name, own in searches.items()
        if own
    ]
    axes = (
        charts.axis(_("Share of the search"), percent=True),
        charts.axis(_("Best loss, to the first generation’s"), percent=True),
    )
    return charts.figure(traces, *axes, showlegend=True) if traces else None


def comparison(result: dict[str, Any]) -> dict[str, Any]:
    learners, curve = ranked(result), result["elimination"]
    curves = [charts.line(LEARNER_NAMES[name], **own["roc"]) for name, own in learners]
    for hidden in curves[CURVES:]:
        hidden["visible"] = "legendonly"
    return {
        "learners": [
            {
                "name": name,
                "label": LEARNER_NAMES[name],
                "measures": [(own[measure], own["spread"][measure]) for measure in MEASURES],
                "can_train": result["from_register"] and name in LAYER_ONE,
            }
            for name, own in learners
        ],
        "baseline": [result["baseline"][measure] for measure in MEASURES],
        "roc_chart": charts.figure(
            [*curves, charts.line(_("Guessing"), [0, 1], [0, 1], baseline=True)],
            charts.axis(_("Negatives flagged"), percent=True),
            charts.axis(_("Positives flagged"), percent=True),
            legend={"orientation": "v"},
        ),
        "elimination_chart": charts.figure(
            [charts.line(_("AUC"), curve["features"], curve["auc"], mode="lines+markers")],
            charts.axis(_("Features kept, the most correlated first")),
            charts.axis(_("Held-out AUC of a forest")),
        ),
        "convergence_chart": _convergence(
            {LEARNER_NAMES[name]: own["convergence"] for name, own in learners}
        ),
    }


def verdict(result: dict[str, Any]) -> str:
    figures = {"rows": result["rows"], "p": result["p_value"], "share": 100 * result["explained"]}
    if result["ranked"]:
        return (
            _(
                "On rows that it had not seen, the network explains %(share).0f%% of the variance "
                "(%(rows)d rows, permutation test p = %(p).3f). Importance is not cause."
            )
            % figures
        )
    return (
        _(
            "The factors are not ranked: on these %(rows)d rows the network does no better than "
            "the mean, beyond chance (permutation test p = %(p).2f). More rows may change that."
        )
        % figures
    )


def factor_study(result: dict[str, Any]) -> dict[str, Any]:
    top = result["factors"][:22][::-1]
    shares, low, high = ([own[name] for own in top] for name in ("importance", "low", "high"))
    bars = charts.bars(_("Importance"), [own["name"] for own in top], shares, orientation="h")
    bars.update(x=bars["y"], y=bars["x"], error_x=charts.whiskers(shares, low, high)["error_y"])
    return {
        "verdict": verdict(result),
        "factor_chart": charts.figure(
            [bars], charts.axis(_("Share of importance, %")), charts.axis(type="category", dtick=1)
        ),
    }
