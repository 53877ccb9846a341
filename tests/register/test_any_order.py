"""Imports, filings, withdrawals, outcomes and plans in any order, against a plain reference."""

import os
from collections import Counter
from datetime import date

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from apps.planning.models import Case, Plan
from apps.register import reader
from apps.register.models import Audit, Taxpayer
from apps.scoring.models import Screening
from tests.kit import QUARTER, load, logged_in, veritas
from tests.portal.kit import YEAR, Portal
from tests.register.reference import Declared, Imported, Reference, Typed

OFFICE, TODAY = "Island", date.today()
# Files bring the outcomes of the first year, and officers type in those of the others.
FIRST_YEAR, *LATER_YEARS = YEARS = (YEAR - 2, YEAR - 1, YEAR)
OLD_FIRMS, NEW_FIRMS = ("F1", "F2", "F3"), ("F4", "F5")
KEYS = st.tuples(st.sampled_from(OLD_FIRMS + NEW_FIRMS), st.sampled_from(YEARS))
CASH = st.integers(1, 3)
CHOICE = st.integers(0, 11)


def declarations_of(cash):
    rows = (f"{tin},{year},SME,{OFFICE},90000,{amount}\n" for (tin, year), amount in cash.items())
    return "tin,fiscal_year,segment,office,turnover,cash\n" + "".join(rows)


def one_of(options, choice):
    options = list(options)
    return options[choice % len(options)]


def cases():
    return Case.objects.filter(rank__isnull=False).order_by("pk")


def recordable():
    return cases().filter(plan__state="approved", state__in=["planned", "closed"])


class Office(RuleBasedStateMachine):
    database, steps_taken = None, Counter()

    @initialize()
    def open_the_office(self):
        self.database.restore("trained")
        veritas("settings", "random_share=0%", "quiet_months=0")
        self.head, self.director = logged_in("head", OFFICE), logged_in("director")
        self.portal, self.reference, self.imports, self.receipts = Portal(), Reference(), [], {}
        self.import_declarations({(tin, year): 1 for tin in OLD_FIRMS for year in YEARS})
        self.imports.clear()  # this one is never withdrawn
        self.draft(2, steps=2)

    def count(self, step, response=None):
        self.steps_taken[step] += response is None or response.status_code == 302

    @rule(cash=st.dictionaries(KEYS, CASH, min_size=1, max_size=5))
    def import_declarations(self, cash):
        self.imports.append(load("declarations", declarations_of(cash)).json["batch"])
        self.reference.log.append(Declared(self.imports[-1], cash))
        self.count("import")

    @rule(key=KEYS, cash=CASH)
    def file(self, key, cash):
        filing = {"tin": key[0], "fiscal_year": key[1], "segment": "SME", "office": OFFICE}
        answer = self.portal.send(filing | {"turnover": 90_000, "cash": cash})
        assert (
            self.receipts.setdefault((*key, cash), answer.json()["receipt"])
            == answer.json()["receipt"]
        )
        self.reference.log.append(Declared(None, {key: cash}))
        self.count("filing")

    @rule(
        found=st.dictionaries(
            st.sampled_from(OLD_FIRMS), st.sampled_from([0, 100, 200]), min_size=1
        )
    )
    def import_outcomes(self, found):
        rows = (
            f"{tin},{FIRST_YEAR},{TODAY},{amount},{tin},officer\n" for tin, amount in found.items()
        )
        text = "tin,fiscal_year,closed_on,recovery,case_no,source\n" + "".join(rows)
        self.imports.append(load("outcomes", text).json["batch"])
        recoveries = {(tin, FIRST_YEAR): amount for tin, amount in found.items()}
        self.reference.log.append(Imported(self.imports[-1], recoveries))
        self.count("outcomes")

    @precondition(lambda self: self.imports)
    @rule(choice=CHOICE)
    def withdraw(self, choice):
        self.imports.remove(batch := one_of(self.imports, choice))
        veritas("imports", "withdraw", batch)
        self.reference.withdraw(batch)
        self.count("withdrawal")

    @precondition(lambda self: recordable().exists())
    @rule(
        choice=CHOICE,
        typed=st.dictionaries(st.sampled_from(LATER_YEARS), st.sampled_from([7, 31]), min_size=1),
    )
    def record_or_correct(self, choice, typed):
        case = one_of(recordable(), choice)
        if case.state == "planned":
            if not set(typed) <= set(case.years):
                return
            self.head.post(f"/cases/{case.pk}/open/", {"opened_on": TODAY})
        url, audit = f"/cases/{case.pk}/outcome/", case.audits.order_by("pk").first()
        if not set(typed) <= set(self.head.get(url).context["form"].years):
            return
        amounts = {f"year_{year}": amount for year, amount in typed.items()}
        response = self.head.post(url, {"closed_on": TODAY, **amounts})
        if response.status_code == 302:
            self.reference.log.append(Typed(audit.case_no or audit.pk, typed))
        else:
            assert "already on record" in response.text
        self.count("correction" if case.state == "closed" else "outcome", response)

    @rule(capacity=st.integers(1, 4), steps=st.integers(0, 2))
    def draft(self, capacity, steps):
        """The new draft is then taken that many steps towards approval."""
        veritas("score")
        asked = {"quarter": QUARTER, "capacity": capacity, "fill": "on"}
        if self.head.post("/plans/new/", asked).status_code == 302:
            for _ in range(steps):
                self.move_on(Plan.objects.first())

    def move_on(self, plan):
        if plan.state == "submitted":
            url = f"/plans/{plan.pk}/decide/"
            self.count("approval", self.director.post(url, {"approve_the_rest": ""}))
        else:
            url = f"/plans/{plan.pk}/submit/"
            self.count("submission", self.head.post(url, {"drop_conflicts": ""}))

    @precondition(lambda self: Plan.objects.exclude(state="approved").exists())
    @rule(choice=CHOICE, turned_back=st.sampled_from([False, False, True]))
    def submit_approve_return_or_discard(self, choice, turned_back):
        plan = one_of(Plan.objects.exclude(state="approved"), choice)
        if not turned_back:
            self.move_on(plan)
        elif plan.state == "submitted":
            self.director.post(f"/plans/{plan.pk}/decide/", {"reason": "Not yet"})
        else:
            self.head.post(f"/plans/{plan.pk}/discard/")

    @precondition(lambda self: recordable().filter(state="planned").exists())
    @rule(choice=CHOICE)
    def carry_over(self, choice):
        veritas("score")
        plan = one_of(recordable().filter(state="planned"), choice).plan
        waiting = list(plan.cases.filter(state="planned"))
        self.count("carry-over", self.head.post(f"/plans/{plan.pk}/end/", {"carry": ""}))
        for case in Case.objects.filter(pk__in=[case.pk for case in waiting]):
            assert case.carried_to.filter(reserved=True).exists() or case.dropped_because

    @invariant()
    def the_register_is_the_reference_s(self):
        tins = dict(
            Taxpayer.objects.published().filter(office__name=OFFICE).values_list("pk", "tin")
        )
        versions = {}
        for row in reader.declaration_table(taxpayer__tin__in=OLD_FIRMS + NEW_FIRMS).to_pylist():
            key = tins[row["taxpayer_id"]], row["fiscal_year"]
            versions.setdefault(key, []).append(row["cash"] // 100)
        assert versions == self.reference.versions()
        audits = {
            audit.case_no or audit.pk: {
                row.first_year: row.recovery // 100
                for row in audit.outcomes.filter(replaced_at=None)
            }
            for audit in Audit.objects.filter(taxpayer__in=tins)
        }
        assert audits == self.reference.audits()

    @invariant()
    def results_are_the_reference_s(self):
        shown = self.head.get("/results/").context
        totals = {audit: sum(years.values()) for audit, years in self.reference.audits().items()}
        assert sum(row["audits"] for row in shown["sources"]) == len(totals)
        recovered = sum(row["audits"] * row["mean"] for row in shown["sources"])
        assert recovered == pytest.approx(sum(totals.values()))
        of_cases = Audit.objects.filter(cases__plan__state="approved", cases__state="closed")
        planned = {audit.case_no or audit.pk for audit in of_cases}
        assert planned >= {entry.audit for entry in self.reference.log if isinstance(entry, Typed)}
        assert sum(row["actual"] for row in shown["plans"]) == sum(map(totals.get, planned))

    @invariant()
    def each_receipt_is_visible(self):
        for (tin, year, cash), receipt in self.receipts.items():
            filing = Screening.objects.get(receipt=receipt)
            (row,) = reader.declaration_table(pk=filing.declaration_id).to_pylist()
            assert (filing.taxpayer.tin, row["fiscal_year"], row["cash"]) == (tin, year, cash * 100)
            assert receipt in self.head.get(f"/declarations/firm/{filing.taxpayer_id}/").text

    @invariant()
    def no_firm_is_in_two_live_plans(self):
        live = [
            case
            for case in cases().filter(state__in=Case.LIVE).select_related("plan")
            if case.plan.state in ("submitted", "approved") or case.carried_from_id
        ]
        assert len({case.taxpayer_id for case in live}) == len(live)
        assert live == list(cases().filter(reserved=True))


@pytest.mark.usefixtures("_trained")
def test_in_any_order(database):
    """TEST_EXAMPLES makes it search for longer."""
    Office.database = database
    examples = int(os.environ.get("TEST_EXAMPLES", 12))
    run_state_machine_as_test(
        Office, settings=settings(max_examples=examples, stateful_step_count=25)
    )
    kinds = "import filing outcomes withdrawal outcome correction submission approval carry-over"
    assert {step for step, count in Office.steps_taken.items() if count} == set(kinds.split())
