"""A controller opens an assigned case, and records what the audit found."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.core.editing import EditingForm
from apps.core.forms import AmountField
from apps.core.models import Policy
from apps.core.years import spans_of
from apps.intake.cell_rules import Invalid, check_cell
from apps.planning.models import Case
from apps.register.audits import histories_of
from apps.register.models import Audit
from apps.register.outcomes import OutcomeRow

Span = tuple[int, int]


class DayField(forms.DateField):
    """It keeps to the rules of a file's dates."""

    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")

    def validate(self, value: date | None) -> None:
        super().validate(value)
        try:
            if value:
                check_cell("closed_on", value.isoformat(), Policy.current().currency)
        except Invalid as invalid:
            raise forms.ValidationError(_("This date %s.") % invalid) from None


class OpeningForm(forms.Form):
    opened_on = DayField(label=_("Opened on"), initial=date.today)

    def __init__(self, data: Any, case: Case) -> None:
        super().__init__(data)
        self.case = case

    def rows(self) -> list[OutcomeRow]:
        opened = self.cleaned_data["opened_on"]
        return [
            OutcomeRow(*span, opened, source=self.case.source) for span in spans_of(self.case.years)
        ]


class OutcomeForm(EditingForm, forms.Form):
    """The whole audit. It starts from what is on record, and what it sends replaces all of that."""

    opened_on = DayField(label=_("Opened on"), required=False)
    closed_on = DayField(label=_("Closed on"), initial=date.today)

    def __init__(self, data: Any, case: Case, audit: Audit) -> None:
        super().__init__(data)
        self.audit, self.currency = audit, Policy.current().currency
        histories = histories_of([audit.taxpayer_id])[audit.taxpayer_id]
        self.on_record = next(each.in_force for each in histories if each.id == audit.pk)
        others = case.audits.exclude(pk=audit.pk).values_list("years", flat=True)
        self.years = sorted(set(case.years).difference(*others) | set(audit.years))
        for year in self.years:
            self.fields[f"year_{year}"] = AmountField(
                label=_("Recovery for %d") % year, min_value=None, required=False
            )
        if runs := [span for span in spans_of(self.years) if span[0] < span[1]]:
            self._add_total(runs[0])
        self.fields["hours"] = forms.FloatField(
            label=_("Hours spent, if known"), min_value=0, max_value=1_000_000, required=False
        )
        self.initial = self._as_typed()

    def _add_total(self, usual: Span) -> None:
        self.usual_span = usual
        self.fields["total"] = AmountField(
            label=_("Or one total for several years"), min_value=None, required=False
        )
        labels = (
            ("total_from", _("First year of the total")),
            ("total_to", _("Last year of the total")),
        )
        for (name, label), year in zip(labels, usual, strict=True):
            self.fields[name] = forms.TypedChoiceField(
                label=label,
                choices=[(each, each) for each in self.years],
                coerce=int,
                initial=year,
                required=False,
            )

    def _as_typed(self) -> dict[str, Any]:
        audit = self.audit
        typed: dict[str, Any] = {"opened_on": audit.opened_on, "hours": audit.hours}
        if audit.closed_on:
            typed["closed_on"] = audit.closed_on
        for row in self.on_record:
            if row.closed_on is None or row.recovery is None:
                continue
            amount = self.currency.exact(row.recovery)
            if row.first_year == row.last_year:
                typed[f"year_{row.first_year}"] = amount
            else:
                typed |= {"total": amount, "total_from": row.first_year, "total_to": row.last_year}
        return typed

    def _amounts(self) -> dict[Span, Any]:
        given = self.cleaned_data
        amounts = {(year, year): given[f"year_{year}"] for year in self.years}
        amounts = {span: amount for span, amount in amounts.items() if amount is not None}
        if given.get("total") is None:
            return amounts
        first = given["total_from"] or self.usual_span[0]
        last = given["total_to"] or self.usual_span[1]
        covered = set(range(first, last + 1))
        if not covered or not covered.issubset(self.years):
            self.add_error("total_to", _("Choose a run of this case’s years, with no gap in it."))
        elif any(year in covered for year, _last in amounts):
            self.add_error("total", _("Enter a year’s recovery, or a total with it, but not both."))
        return amounts | {(first, last): given.get("total")}

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        given["opened_on"] = given["opened_on"] or self.audit.opened_on
        if given["opened_on"] and given["closed_on"] < given["opened_on"]:
            self.add_error("closed_on", _("This is before the audit opened."))
        self.amounts = self._amounts()
        if not self.amounts:
            self.add_error(
                f"year_{self.years[0]}", _("Enter a recovery for each year audited, or one total.")
            )
        elif not self.errors and self._figures(self.rows()) == self._figures(self.on_record):
            self.add_error(None, _("These figures and dates are already on record."))

    @staticmethod
    def _figures(rows: Sequence[OutcomeRow]) -> object:
        hours = round(sum(row.hours or 0 for row in rows), 6)
        return hours, [row._replace(hours=None, case_no="", source="") for row in rows]

    def rows(self) -> list[OutcomeRow]:
        """A year whose recovery is unchanged keeps what a file said of its tax and income."""
        given, audit, rows = self.cleaned_data, self.audit, []
        held = {(row.first_year, row.last_year, row.recovery): row for row in self.on_record}
        year_count = sum(last - first + 1 for first, last in self.amounts)
        for span, amount in sorted(self.amounts.items()):
            recovery = self.currency.minor(amount)
            row = held.get((*span, recovery), OutcomeRow(*span, recovery=recovery))
            rows.append(
                row._replace(
                    opened_on=given["opened_on"],
                    closed_on=given["closed_on"],
                    hours=given["hours"] and given["hours"] * len(row.years) / year_count,
                    case_no=audit.case_no,
                    source=audit.source,
                )
            )
        return rows
