from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from apps.jobs.kinds import KINDS, PERIODIC, QUICK, Kind


class IntakeConfig(AppConfig):
    name = "apps.intake"

    def ready(self) -> None:
        summary = "apps.intake.views.imports.url_of_summary"
        withdrawn = "apps.intake.views.imports.url_of_withdrawn"
        columns = "apps.intake.views.uploading.url_of_columns"
        KINDS["import"] = Kind(
            "apps.intake.importing.import_files", _("Import"), QUICK, "register", summary
        )
        KINDS["peek"] = Kind(
            "apps.intake.preview.peek", _("Opening the files"), QUICK, result_url=columns
        )
        KINDS["withdraw"] = Kind(
            "apps.intake.withdrawal.job.withdraw", _("Withdrawal"), QUICK, "register", withdrawn
        )
        KINDS["pull"] = Kind(
            "apps.intake.sources.pull", _("Import from a database"), QUICK, "register", summary
        )
        PERIODIC.extend(["apps.intake.uploads.discard_old", "apps.intake.sources.pull_those_due"])
