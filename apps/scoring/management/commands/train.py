from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from apps.core.commands import SEED, bounded
from apps.scoring.commands import ScoringCommand, comparison_text
from apps.scoring.models import ModelSet
from apps.scoring.presentation import comparisons, describe_options
from veritas_ml.options import ARCHITECTURES, BLEND, LAYER_ONE, TrainingOptions


class Command(ScoringCommand):
    help = "Train a model set. The first becomes active; later ones wait for promotion."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--promote", action="store_true", help="make it active once it has scored the register")
        add("--seed", type=SEED)
        add("--learner", choices=[BLEND, *LAYER_ONE], help="of layer 1; a blend by default")
        add("--exclude", nargs="+", metavar="COLUMN", help="columns to leave out, by name or label")
        add(
            "--select-features",
            action="store_true",
            help="drop weak features by backward elimination",
        )
        network = parser.add_argument_group("the dual-head network").add_argument
        network("--architecture", choices=ARCHITECTURES)
        network("--resample", action="store_true", help="balance it with SMOTE and under-sampling")
        network(
            "--tune",
            action="store_true",
            help="choose beta, batch size and learning rate on validation rows",
        )
        network("--beta", type=bounded(float, 0, 1), help="the revenue head's share of the loss")
        network("--batch-size", type=bounded(int, 8, 4096))
        network("--learning-rate", type=bounded(float, 1e-6, 1))
        self.add_json(parser)
        self.add_queue(parser)

    def run(self, **options: Any) -> None:
        from apps.scoring.cautions import guessing_warnings
        from apps.scoring.promotion import leak_warnings

        chosen = {
            each.name: options[each.name]
            for each in fields(TrainingOptions)
            if options[each.name] is not None
        }
        parameters = {"options": chosen, "promote": options["promote"]}
        if options["queue"]:
            self.enqueue("train", parameters)
            return
        before = ModelSet.active()
        result = self.run_job("train", parameters)
        model_set = ModelSet.objects.get(pk=result["model_set"])
        report, described = model_set.report, describe_options(model_set.options)
        self.say(described)
        if before and (earlier := describe_options(before.options)) != described:
            self.say(f"Model set {before.pk} had other options. {earlier}")
        for segment, own in report["segments"].items():
            low, high = own["auc_interval"]
            self.say(
                f"{segment}: {own['rows']:,} audited declarations, {own['findings']:,} with a "
                f"finding. Out-of-sample AUC {own['auc']:.3f} "
                f"(90% interval {low:.3f} to {high:.3f})."
            )
            if lowered := own["lowered_recoveries"]:
                self.say(
                    f"{segment}: audited years whose recovery is far out of line, and was learned "
                    f"at a lower amount: {lowered:,}."
                )
        for comparison in comparisons(model_set, before):
            self.say(comparison_text(comparison))
        warnings = guessing_warnings(model_set) + leak_warnings(model_set)
        for line in [*report["not_scored"].values(), *report["notices"], *warnings]:
            self.say(line)
        if result["promoted"]:
            self.report_scoring(result["then"]["score"])
            self.say(f"Model set {model_set.pk} is active.")
        elif model_set.leaks:
            self.say(
                f"Model set {model_set.pk} was not promoted. Train again with --exclude, or, if "
                "the column really is known before an audit: "
                f"veritas models promote {model_set.pk} --accept-leaks"
            )
        else:
            self.say(
                f"Model set {model_set.pk} is a candidate. To use it: veritas models promote "
                f"{model_set.pk}"
            )
        if options["json"]:
            about = {
                "model_set": model_set.pk,
                "active": result["promoted"],
                "checksum": model_set.checksum,
            }
            self.print_json(about | {"options": model_set.options} | report)
