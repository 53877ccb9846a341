from argparse import ArgumentParser
from typing import Any

from apps.core.commands import bounded, text_table
from apps.core.errors import Refusal
from apps.core.models import Policy
from apps.scoring.commands import ScoringCommand, comparison_text
from apps.scoring.models import ModelSet
from apps.scoring.presentation import comparison, describe_options, in_order
from apps.scoring.training_records import current_report

MEASURES = ("accuracy", "precision", "recall", "f1", "auc", "brier")


def _measures(model_set: ModelSet, segment: str, report: dict[str, Any]) -> str:
    question, sides = "finding" if segment == "SME" else "above_threshold", ("model", "baseline")
    answers, money = report["questions"][question], report["money"]
    rows = [[name, *(f"{answers[side][name]:.3f}" for side in sides)] for name in MEASURES]
    rows += [[name, *(f"{money[side][name]:,.0f}" for side in sides)] for name in ("mae", "rmse")]
    headings = [f"{segment}: {question.replace('_', ' ')}", f"Set {model_set.pk}", "Trivial"]
    return text_table(headings, rows)


class Command(ScoringCommand):
    help = "List model sets, show one beside the active one, promote it, or roll back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "action", nargs="?", default="list", choices=["list", "show", "promote", "rollback"]
        )
        parser.add_argument(
            "number", nargs="?", type=bounded(int, 1, 10**9), help="by default the newest"
        )
        parser.add_argument(
            "--accept-leaks",
            action="store_true",
            help="promote although a column gives the answer away",
        )
        self.add_json(parser)

    def run(self, **options: Any) -> None:
        from apps.scoring.promotion import previous_set, promotion

        if options["action"] == "list":
            self._list(options["json"])
            return
        sets = (
            ModelSet.objects.filter(pk=options["number"])
            if options["number"]
            else ModelSet.objects.all()
        )
        model_set = previous_set() if options["action"] == "rollback" else sets.first()
        if model_set is None:
            raise Refusal("There is no such model set. `veritas models` lists them.")
        if options["action"] == "show":
            self._show(model_set, options["json"])
        else:
            self.report_scoring(
                self.run_job("score", promotion(model_set, accept_leaks=options["accept_leaks"]))
            )
            self.say(f"Model set {model_set.pk} is active.")

    def _list(self, as_json: bool) -> None:
        active = ModelSet.active()
        rows = [
            {
                "model_set": each.pk,
                "trained": f"{each.created_at:%Y-%m-%d %H:%M}",
                "state": "active"
                if each == active
                else "retired"
                if each.activated_at
                else "candidate",
                **{
                    f"{name} auc": round(own["auc"], 3)
                    if (own := each.report["segments"].get(name))
                    else None
                    for name in ("SME", "LT")
                },
                "guessing": " ".join(each.guessing_segments),
            }
            for each in ModelSet.objects.all()
        ]
        if as_json:
            self.print_json({"model_sets": rows})
        elif rows:
            self.stdout.write(
                text_table(list(rows[0]), [[value or "" for value in row.values()] for row in rows])
            )
        else:
            self.say("There is no model set yet. `veritas train` makes one.")

    def _show(self, model_set: ModelSet, as_json: bool) -> None:
        from apps.scoring.cautions import guessing_warnings
        from apps.scoring.monitoring import drift
        from apps.scoring.promotion import leak_warnings

        drifts, active, policy = drift(model_set), ModelSet.active(), Policy.current()
        reports = {
            segment: current_report(model_set, segment, policy)
            for segment, _report in in_order(model_set.report["segments"])
        }
        if as_json:
            about = {"model_set": model_set.pk, "options": model_set.options}
            self.print_json(about | model_set.report | {"segments": reports, "drift": drifts})
            return
        self.stdout.write(f"Model set {model_set.pk}. {describe_options(model_set.options)}\n\n")
        for segment, own in reports.items():
            self.stdout.write(_measures(model_set, segment, own))
            if own["ignores_policy"]:
                self.say(
                    f"{segment}: these figures are at the set's own cut-off and threshold. It kept "
                    "no record to measure the director's on."
                )
            if active and (compared := comparison(model_set, active, segment)):
                self.stdout.write(f"Active set {active.pk}, {comparison_text(compared)}")
            for trial in own["sectors"]:
                choice = "its own model" if trial["used"] else "the pooled model"
                self.stdout.write(
                    f"{trial['sector']}: AUC {trial['own_auc']:.3f} alone, "
                    f"{trial['pooled_auc']:.3f} pooled; uses {choice}"
                )
            if segment in drifts:
                self.stdout.write(
                    f"Features that have drifted since training: {drifts[segment]['drifted']}\n\n"
                )
        for warning in guessing_warnings(model_set) + leak_warnings(model_set):
            self.say(warning)
