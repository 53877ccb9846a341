from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from apps.jobs.kinds import KINDS, QUICK, Kind


class IntakeConfig(AppConfig):
    name = "apps.intake"

    def ready(self) -> None:
        KINDS["import"] = Kind(
            "apps.intake.importing.import_files", _("Import"), QUICK, lock="register"
        )
