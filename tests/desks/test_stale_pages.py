"""A page does not act on what it no longer shows, or act twice, or lose what was typed."""

import pytest

from apps.casework.models import Note
from apps.core.models import ApiKey, Policy, User
from apps.intake.models import SavedMapping, Source
from apps.jobs.models import Job
from apps.planning.models import Plan
from tests.kit import QUARTER, finish_jobs, logged_in, person, veritas
from tests.pages import OFFICE, approved, decide, drafted, uploaded

FILE = b"tin,fiscal_year,segment,cash\n1,2022,SME,1\n"


def test_a_director_does_not_approve_a_list_that_changed(trained):
    head, director = logged_in("head"), logged_in("director")
    plan = drafted(head, capacity=6)
    head.post(f"/plans/{plan.pk}/submit/")
    old_page = director.form(f"/plans/{plan.pk}/decide/")
    director.post(f"/plans/{plan.pk}/decide/", {"reason": "Too many"})
    cut = list(plan.cases.filter(source="model").values_list("pk", flat=True)[:4])
    head.post(f"/plans/{plan.pk}/cases/", {"case": cut, "remove": "", "reason": "Too many"})
    head.post(f"/plans/{plan.pk}/submit/")
    refused = old_page.send(approve="", reason="Well chosen")
    assert (refused.status_code, Plan.objects.get().state) == (409, "submitted")
    assert refused.context["totals"].all.cases == 2
    old_page.shown_again(refused).send(approve="")
    assert Plan.objects.values_list("state", "comment").get() == ("approved", "Well chosen")


@pytest.mark.parametrize(
    ("role", "url", "ours", "theirs"),
    [
        ("administrator", "/settings/", "idle_minutes", "quiet_months"),
        ("director", "/rules/", "sme_capacity", "lt_capacity"),
    ],
)
def test_an_open_page_does_not_revert_somebody_else_s_change(db, role, url, ours, theirs):
    old_page = logged_in(role).form(url)
    assert logged_in(role, name="colleague").form(url).send(**{theirs: 7}).status_code == 302
    refused = old_page.send(**{ours: 45})
    assert getattr(Policy.current(), theirs) == 7
    assert "was changed meanwhile, to: 7" in refused.text
    old_page.shown_again(refused).send()
    assert (getattr(Policy.current(), ours), getattr(Policy.current(), theirs)) == (45, 7)


def test_an_old_page_does_not_end_a_colleague_s_referral(trained):
    head = logged_in("head")
    firm = drafted(head).cases.first().taxpayer
    assert "none to withdraw" in decide(head, firm.pk, "withdraw").text
    old_page = head.form(f"/declarations/firm/{firm.pk}/act/")
    decide(logged_in("head", name="colleague"), firm.pk, "referral", "A tip")
    refused = old_page.send(action="dismissal", reason="Nothing to see")
    assert firm.decisions.get(standing=True).kind == "referral"
    assert old_page.shown_again(refused)["reason"] == "Nothing to see"


def test_an_old_page_assigns_no_case_of_a_submitted_plan(trained):
    head, _controller = logged_in("head"), person("controller", OFFICE)
    plan = drafted(head)
    old_page = head.form(f"/plans/{plan.pk}/cases/")
    head.post(f"/plans/{plan.pk}/submit/")
    assert old_page.send(all="on").status_code == 409
    assert head.post(f"/plans/{plan.pk}/cases/", {"all": "on"}).status_code == 409
    assert not plan.cases.exclude(assignee=None).exists()


def test_a_double_click_saves_one_draft_and_one_note(trained):
    head = logged_in("head")
    builder = head.form(f"/plans/new/?quarter={QUARTER}")
    assert builder.send().url == builder.send().url
    firm = Plan.objects.get().cases.first().taxpayer_id
    note = head.form(f"/declarations/firm/{firm}/act/")
    assert note.send(reason="Called").url == note.send(reason="Called").url
    assert Note.objects.count() == 1


def test_a_double_click_on_carrying_over_leads_to_the_new_draft(trained):
    plan, head = approved(), logged_in("head")
    form = head.form(f"/plans/{plan.pk}/end/")
    form.send(carry="")
    page = head.get(form.send(carry="").url)
    assert page.context["plan"] == Plan.objects.exclude(pk=plan.pk).get()
    assert "eleased" not in page.text


def test_reloading_a_secret_makes_no_second_one(db):
    administrator, user = logged_in("administrator"), person("head")
    key = administrator.form("/keys/")
    assert [key.send(name="Portal").status_code for _ in range(2)] == [200, 302]
    assert ApiKey.objects.count() == 1
    reset = administrator.form(f"/users/{user.pk}/password/")
    password = reset.send().context["secret"]
    reset.send()
    assert User.objects.get(pk=user.pk).check_password(password)


def test_a_mapping_is_replaced_only_when_asked(db):
    analyst = logged_in("analyst")
    url = f"/data/upload/{uploaded(analyst, FILE).pk}/"
    SavedMapping.objects.create(kind="declarations", name="Usual", text='decimal = ","')
    form = analyst.form(url)
    refused = form.send(save_as="Usual")
    assert SavedMapping.objects.get().text == 'decimal = ","'
    form.shown_again(refused).send(replace="Usual")
    assert SavedMapping.objects.get().text != 'decimal = ","'


def test_deleting_a_source_asks_first(db):
    analyst, source = logged_in("analyst"), Source.objects.create(name="Tax", query="SELECT 1")
    analyst.form(f"/data/source/{source.pk}/").send(delete="")
    assert Source.objects.exists()
    asked = analyst.form(f"/data/source/{source.pk}/delete/")
    assert "SELECT 1" in asked.response.text
    asked.send()
    assert not Source.objects.exists()


def test_a_refused_mapping_keeps_its_text(db):
    analyst = logged_in("analyst")
    url = f"/data/upload/{uploaded(analyst, FILE).pk}/"
    refused = analyst.post(url, {"as_text": "", "text": "no_such_setting = 1"})
    assert refused.status_code == 409
    assert "no_such_setting = 1</textarea>" in refused.text


def test_refused_settings_keep_the_other_fields(trained):
    form = logged_in("administrator").form("/settings/")
    refused = form.send(currency_code="TND", idle_minutes=44)
    assert refused.status_code == 409
    assert form.shown_again(refused)["idle_minutes"] == "44"


def test_a_refused_removal_keeps_its_ticks_and_reason(trained):
    head = logged_in("head")
    plan = drafted(head)
    ticked = [str(plan.cases.filter(source=name).first().pk) for name in ("model", "random")]
    form = head.form(f"/plans/{plan.pk}/cases/")
    again = form.shown_again(form.send(case=ticked, remove="", reason="No staff"))
    assert (sorted(again.values["case"]), again["reason"]) == (sorted(ticked), "No staff")


def test_a_failed_job_leads_back_to_its_form_as_it_was_typed(db):
    analyst = logged_in("analyst")
    job = analyst.form("/models/train/").send(seed=77).url
    finish_jobs()
    assert Job.objects.get().state == "failed"
    assert analyst.form(analyst.get(job).context["form_url"])["seed"] == "77"


def test_two_administrators_cannot_remove_each_other(db):
    one, other = logged_in("administrator"), logged_in("administrator", name="other")
    first = one.form(f"/users/{one.user.pk}/")
    second = other.form(f"/users/{other.user.pk}/")
    first.send(role="analyst")
    second.send(role="analyst")
    assert "administrator" in veritas("user", "list").out.split("other")[1]
