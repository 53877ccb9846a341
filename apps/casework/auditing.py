"""A controller opens an assigned case, and records what the audit found."""

from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.forms import AmountField
from apps.core.models import Policy, User
from apps.intake.direct import record_audits
from apps.planning.models import Case
from apps.register import reader


def _day(label: Any) -> forms.DateField:
    return forms.DateField(
        label=label,
        initial=date.today,
        widget=forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d"),
    )


class OpeningForm(forms.Form):
    opened_on = _day(_("Opened on"))

    def __init__(self, data: Any, case: Case) -> None:
        super().__init__(data)
        self.case = case

    def rows(self) -> list[dict[str, Any]]:
        span = {"first_year": self.case.years[0], "last_year": self.case.years[-1]}
        return [span | {"opened_on": self.cleaned_data["opened_on"]}]

    def save(self, user: User) -> None:
        shared = {"tin": self.case.taxpayer.tin, "source": self.case.source}
        record_audits([shared | row for row in self.rows()], user)


class OutcomeForm(OpeningForm):
    closed_on = _day(_("Closed on"))

    def __init__(self, data: Any, case: Case) -> None:
        super().__init__(data, case)
        del self.fields["opened_on"]
        for year in case.years:
            self.fields[f"year_{year}"] = AmountField(
                label=_("Recovery for %d") % year, min_value=None, required=False
            )
        if len(case.years) > 1 and case.years[-1] - case.years[0] == len(case.years) - 1:
            self.fields["total"] = AmountField(
                label=_("Or one total for all these years"), min_value=None, required=False
            )
        self.fields["hours"] = forms.FloatField(
            label=_("Hours spent, if known"), min_value=0, max_value=100_000, required=False
        )

        if case.state == Case.State.CLOSED:
            self.initial = self._on_record()

    def _on_record(self) -> dict[str, Any]:
        audits = reader.in_force(reader.audit_table(taxpayer_id=self.case.taxpayer_id)).to_pylist()
        return {
            f"year_{own['first_year']}"
            if own["first_year"] == own["last_year"]
            else "total": Policy.current().currency.exact(own["recovery"])
            for own in audits
            if own["closed_on"] and own["first_year"] in self.case.years
        }

    def _yearly(self) -> dict[int, Any]:
        given = {year: self.cleaned_data.get(f"year_{year}") for year in self.case.years}
        return {year: amount for year, amount in given.items() if amount is not None}

    def clean(self) -> None:
        if not self.errors and bool(self._yearly()) == (self.cleaned_data.get("total") is not None):
            self.add_error(
                f"year_{self.case.years[0]}",
                _("Enter a recovery for each year audited, or one total, but not both."),
            )
        closed = self.cleaned_data.get("closed_on")
        if closed and self.case.closed_on and closed < self.case.closed_on:
            self.add_error(
                "closed_on", _("A correction cannot be dated before the outcome that it corrects.")
            )

    def rows(self) -> list[dict[str, Any]]:
        given, years = self.cleaned_data, self.case.years
        amounts = {(year, year): amount for year, amount in self._yearly().items()} or {
            (years[0], years[-1]): given["total"]
        }
        return [
            {
                "first_year": first,
                "last_year": last,
                "recovery": amount,
                "opened_on": self.case.opened_on,
                "closed_on": given["closed_on"],
                "hours": given["hours"] and given["hours"] / len(amounts),
            }
            for (first, last), amount in amounts.items()
        ]
