"""One whole quarter through all five roles, in Chromium, on `veritas serve`."""

from datetime import date

from playwright.sync_api import expect

from apps.demo.files import economy_of, write_files
from apps.scoring.models import ModelSet
from tests.kit import rows_of


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def test_from_upload_to_outcome_to_retraining(db, site, tmp_path):
    paths = write_files(tmp_path, economy_of(3_000, 1, date.today()), 1, date.today())
    administrator = site.log_in("administrator")
    follow(administrator, "Settings")
    administrator.get_by_label("Currency").fill("EUR")
    press(administrator, "Save")
    expect(administrator.get_by_role("status")).to_have_text("The settings are saved.")

    analyst = site.log_in("analyst")
    for step, kind in (("Load declarations", "declarations"), ("Load audit outcomes", "outcomes")):
        follow(analyst, step)
        analyst.get_by_label("Files", exact=True).set_input_files(paths[kind])
        for button in ("Upload", "Check every row", "Load"):
            press(analyst, button)
        analyst.get_by_role("heading", name="Loaded").wait_for()
        follow(analyst, "Continue")
    follow(analyst, "Train a model")
    press(analyst, "Start training")
    analyst.get_by_role("heading", name="Model set 1 Active").wait_for()

    controller = site.log_in("controller", "Capital")
    controller.locator("tbody a").last.click()
    referred = controller.locator(".heading strong").inner_text()
    controller.get_by_label("Note or reason").fill("Its suppliers report more than it bought.")
    press(controller, "Refer")
    controller.get_by_text("Referred. It joins").wait_for()

    head = site.log_in("head")
    follow(head, "Build a list")
    head.get_by_label("Capacity", exact=True).fill("20")
    head.get_by_text("18 ranked, 1 referred, 1 random").wait_for()
    head.get_by_label("Capacity", exact=True).fill("21")
    press(head, "Save as a draft")
    head.get_by_text("Assign or remove cases").click()
    head.get_by_label("Apply to all").check()
    press(head, "Assign")
    follow(head, "Submit")
    press(head, "Submit the plan")
    head.get_by_text("The plan is submitted").wait_for()

    director = site.log_in("director")
    follow(director, "What if")
    expect(director.locator(".chart .main-svg").first).to_be_visible(timeout=60_000)
    follow(director, "Plans")
    director.locator("tbody a").first.click()
    follow(director, "Approve or return")
    press(director, "Approve")
    with director.expect_download() as download:
        follow(director, "Download CSV")
    rows = rows_of(download.value.path().read_text(encoding="utf-8"))
    assert [row["tin"] for row in rows if row["source"] == "officer"] == [referred]
    assert [row["plan_status"] for row in rows] == ["approved"] * 21

    follow(controller, "My cases")
    controller.get_by_role("row", name=referred).get_by_role("link").click()
    follow(controller, "Open the audit")
    press(controller, "Open the audit")
    follow(controller, "Record the outcome")
    controller.get_by_label("Recovery for").first.fill("12,345.67")
    press(controller, "Record the outcome")
    controller.get_by_role("cell", name="12,345.67").wait_for()

    head.reload()
    follow(head, "End the quarter")
    press(head, "Carry them over")
    head.get_by_text("Cases carried over to this draft").wait_for()
    follow(director, "Results")
    director.get_by_role("cell", name="12,346").first.wait_for()

    follow(analyst, "Models")
    follow(analyst, "Train a model set")
    press(analyst, "Start training")
    follow(analyst, "Promote")
    press(analyst, "Make it active")
    analyst.get_by_role("heading", name="Model set 2 Active").wait_for()
    new, old = (own.report["segments"]["SME"]["findings"] for own in ModelSet.objects.all())
    assert new == old + 1
    follow(administrator, "Event log")
    expect(administrator.locator("tbody")).to_contain_text("promote")
