"""Commands that read scores, and so bring them up to date first."""

from typing import Any

from apps.core.commands import counted, text_table
from apps.jobs.commands import JobCommand
from apps.register.models import Change
from apps.scoring.models import ModelSet


def comparison_text(comparison: dict[str, Any]) -> str:
    """`presentation.comparison`, for a terminal."""
    text = f"{comparison['segment']}: {comparison['text']}"
    if not comparison.get("table"):
        return text
    sets = [f"Set {comparison[side]}" for side in ("new_set", "active_set")]
    rows = []
    for row in comparison["table"]:
        decimals = 0 if row["name"] == "mae" else 3
        figures = [f"{row[side]:,.{decimals}f}" for side in ("new", "active")]
        rows.append([row["label"], *figures, row["verdict"]])
    return f"{text}\n{text_table(['Measure', *sets, 'Verdict'], rows)}"


class ScoringCommand(JobCommand):
    def refresh_scores(self) -> None:
        if Change.objects.exists() and ModelSet.active():
            self.report_scoring(self.run_job("score"))

    def report_scoring(self, result: dict[str, Any]) -> None:
        model_set = ModelSet.objects.get(pk=result["model_set"])
        if not (result["scored"] or result["not_covered"] or result["no_model"]):
            self.say(f"Nothing has changed: model set {model_set.pk}'s scores are up to date.")
            return
        self.say(
            f"Scored {counted(result['scored'], 'declaration')} with model set {model_set.pk}."
        )
        if result["not_covered"]:
            self.say(
                f"Not covered: {result['not_covered']:,}. Banks and insurers file other statements."
            )
        if result["no_model"]:
            self.say(
                f"Without a model: {result['no_model']:,}. "
                f"{' '.join(model_set.report['not_scored'].values())}"
            )
