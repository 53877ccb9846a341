"""Every URL of the product, with something real behind each."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver, reverse

from apps.core.models import ApiKey, Office
from apps.intake.models import SavedMapping, Source, Upload
from apps.jobs.models import Job
from apps.lab.models import Experiment
from apps.planning.models import Plan
from apps.register.models import Batch
from apps.strategy.models import Scenario
from tests.kit import QUARTER, finish_jobs, logged_in, person, veritas

OFFICE = "Capital"


def patterns(listed=None):
    for entry in get_resolver().url_patterns if listed is None else listed:
        yield from patterns(entry.url_patterns) if isinstance(entry, URLResolver) else [entry]


def drafted(client, **brief):
    response = client.post("/plans/new/", {"quarter": QUARTER, "capacity": 20, **brief})
    assert response.status_code == 302, response.context["form"].errors
    return Plan.objects.get(pk=response.url.split("/")[2])


def approved(**brief):
    head = logged_in("head")
    plan = drafted(head, **brief)
    logged_in("controller", OFFICE)
    head.post(f"/plans/{plan.pk}/cases/", {"all": "on"})
    submit_and_approve(plan)
    return plan


def submit_and_approve(plan):
    logged_in("head").post(f"/plans/{plan.pk}/submit/")
    logged_in("director").post(f"/plans/{plan.pk}/decide/", {"approve": ""})
    plan.refresh_from_db()
    assert plan.state == "approved"


def decide(client, taxpayer, action, reason="A reason"):
    asked = {"action": action, "reason": reason}
    return client.post(f"/declarations/firm/{taxpayer}/act/", asked, follow=True)


def close(client, case, recoveries, day=None, **more):
    """Open the case's audit if need be, and record its recoveries, which are given by year."""
    day = day or case.plan.period.start
    client.post(f"/cases/{case.pk}/open/", {"opened_on": day})
    amounts = {f"year_{year}": amount for year, amount in recoveries.items()}
    return client.post(f"/cases/{case.pk}/outcome/", {"closed_on": day, **amounts, **more})


def uploaded(client, content, name="file.csv", kind="declarations"):
    client.post("/data/upload/", {"kind": kind, "chosen": SimpleUploadedFile(name, content)})
    finish_jobs()
    return Upload.objects.last()


def furnish(text="Example"):
    """The address of each named URL, on a trained install. `text` goes wherever users type."""
    plan, analyst, head = approved(), logged_in("analyst"), logged_in("head")
    waiting, opened, closed = plan.cases.exclude(assignee=None)[:3]
    for case in (opened, closed):
        head.post(f"/cases/{case.pk}/open/", {"opened_on": plan.period.start})
    outcome = {"closed_on": plan.period.start, f"year_{closed.years[0]}": "1,200.50"}
    head.post(f"/cases/{closed.pk}/outcome/", outcome)
    head.post(f"/declarations/firm/{waiting.taxpayer_id}/act/", {"reason": text})
    dismissed = drafted(head).cases.filter(source="model").first().taxpayer
    decide(head, dismissed.pk, "dismissal", text)
    draft = drafted(head)
    upload = uploaded(
        analyst, f"tin,fiscal_year,segment,cash,{text}\n1,2022,SME,1,\n2,2022,{text},1,\n".encode()
    )
    analyst.post(f"/data/upload/{upload.pk}/", {"as_text": "", "check": "", "save_as": text})
    finish_jobs()
    checked = Job.objects.filter(kind="import").first()
    question = {"segment": "SME", "quarter": QUARTER, "thresholds": "900 9000", "capacities": "20"}
    logged_in("director").post("/what-if/", question | {"strategies": ["expected"], "name": text})
    veritas("apikey", "add", text)
    rows = "".join(f"{n % 5},{n % 7},{n % 5 > 2}\n" for n in range(60))
    for url in ("/lab/", "/factors/"):
        table = SimpleUploadedFile("table.csv", f"{text},b,label\n{rows}".encode())
        form = {"question": "sme", "rule": "recovery", "folds": 3, "learners": ["ipso_mlp", "knn"]}
        analyst.post(url, form | {"file": table, "label": "label"})
    finish_jobs()
    behind = {
        Experiment.objects.get(kind="compare"): "comparison",
        Experiment.objects.get(kind="factors"): "factor-study",
        Job.objects.create(
            kind="score", state="failed", created_by=person("director")
        ): "job cancel-job",
        plan: "plan plan-csv plan-xlsx act-on-cases decide-plan end-quarter",
        draft: "add-case submit-plan discard-plan redraft-plan",
        dismissed.decisions.get(): "overrule",
        plan.model_set: "model-set model-drift promote",
        upload: "columns",
        Source.objects.create(name=text, query=text): "source delete-source",
        checked: "import-summary load rejects",
        Batch.objects.last(): "batch withdraw",
        SavedMapping.objects.get(): "saved-mapping delete-mapping",
        waiting.taxpayer: "firm act-on-firm",
        waiting: "open-case",
        opened: "record-outcome take-back-audit",
        Scenario.objects.get(): "scenario scenario-csv scenario-xlsx adopt",
        head.user: "edit-user new-user-password",
        Office.objects.first(): "edit-office",
        ApiKey.objects.first(): "revoke-key",
    }
    ids = {name: row.pk for row, names in behind.items() for name in names.split()}
    addresses = {}
    for pattern in patterns():
        known = {"pk": ids.get(pattern.name), "position": 0, "kind": "outcomes", "form": "csv"}
        wanted = {name: known[name] for name in pattern.pattern.converters}
        addresses[pattern.name] = reverse(pattern.name, kwargs=wanted)
    return addresses
