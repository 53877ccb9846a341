from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from apps.jobs.kinds import KINDS, PERIODIC, QUICK, Kind


class ScoringConfig(AppConfig):
    name = "apps.scoring"

    def ready(self) -> None:
        KINDS.update(
            train=Kind(
                "apps.scoring.training.train",
                _("Training"),
                lock="training",
                form_page="train",
                result_url="apps.scoring.views.url_of_model_set",
            ),
            train_part=Kind("apps.scoring.training.train_part", _("Part of a training")),
            score=Kind(
                "apps.scoring.scoring.score",
                _("Scoring"),
                QUICK,
                lock="scores",
                result_url="apps.scoring.views.url_of_model_set",
            ),
            score_part=Kind("apps.scoring.scoring.score_part", _("Part of a scoring")),
            backtest=Kind(
                "apps.scoring.backtesting.backtest",
                _("Back-test"),
                result_url="apps.scoring.views.url_of_backtest",
            ),
            backtest_part=Kind("apps.scoring.backtesting.backtest_part", _("Part of a back-test")),
        )
        PERIODIC.extend(
            f"apps.scoring.upkeep.{duty}"
            for duty in ("keep_scores_fresh", "keep_drift_fresh", "retrain_if_due")
        )
