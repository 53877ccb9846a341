from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from apps.jobs.kinds import KINDS, Kind


class LabConfig(AppConfig):
    name = "apps.lab"

    def ready(self) -> None:
        page = "apps.lab.views.url_of_experiment"
        KINDS.update(
            compare=Kind(
                "apps.lab.experiments.compare",
                _("Comparison of learners"),
                result_url=page,
                form_page="lab",
            ),
            compare_part=Kind("apps.lab.experiments.compare_part", _("Part of a comparison")),
            factors=Kind(
                "apps.lab.experiments.factors",
                _("Factor study"),
                result_url=page,
                form_page="factors",
            ),
        )
