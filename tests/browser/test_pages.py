"""Every page in Chromium, on a register whose names are all scripts and formulas."""

import io
import os

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe

from apps.core.access import roles_of
from apps.core.models import Role
from apps.register.models import Declaration, Taxpayer
from apps.strategy.models import Scenario
from tests.kit import logged_in, rows_of, veritas
from tests.pages import OFFICE, furnish, patterns

SCRIPT = "<script>alert(1)</script><a href=x id=planted>"


@pytest.fixture
def addresses(trained):
    Taxpayer.objects.update(name=f"=1+1 {SCRIPT}")
    Declaration.objects.filter(activity_code__startswith="4").update(sector=f"={SCRIPT}")
    veritas("train", "--promote")
    return furnish(f"={SCRIPT}")


def test_every_page_is_accessible_fits_each_width_and_keeps_text_as_text(addresses, site):
    veritas("backtest")
    seen, faults = set(), []
    for role in Role.values:
        office = OFFICE if role == "controller" else None
        page, client = site.log_in(role, office), logged_in(role, office)
        for pattern in patterns():
            name, url = pattern.name, addresses[pattern.name]
            if name in seen or role not in roles_of(pattern.callback):
                continue
            response = client.get(url)
            if (
                response.status_code != 200
                or response.streaming
                or b"<main" not in response.content
            ):
                continue
            seen.add(name)
            for width in (375, 768, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                page.goto(url, wait_until="networkidle" if name == "model-set" else "load")
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    faults.append((name, f"is wider than {width}"))
                if folder := os.environ.get("SCREENSHOTS"):
                    page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)
            assert not page.locator("#planted, svg a").count(), name
            faults += [
                (name, found["id"], found["nodes"][0]["html"][:200])
                for found in Axe().run(page).response["violations"]
                if found["impact"] in ("serious", "critical")
            ]
    assert len(seen) > 35
    assert faults == []


def test_exports_hold_no_formula(addresses):
    director = logged_in("director")
    for name in ("plan", "scenario"):
        book = openpyxl.load_workbook(
            io.BytesIO(director.get(addresses[f"{name}-xlsx"]).getvalue())
        )
        cells = [cell for sheet in book for row in sheet for cell in row]
        assert any(SCRIPT in str(cell.value) for cell in cells)
        assert not any(cell.data_type == "f" for cell in cells)
        rows = rows_of(director.get(addresses[f"{name}-csv"]).getvalue().decode())
        assert not any(cell.startswith("=") for row in rows for cell in [*row, *row.values()])


def test_a_controller_reaches_and_dismisses_a_case_by_keyboard_and_prints_it(trained, site):
    page = site.log_in("controller", OFFICE)

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"The keyboard does not reach {selector}")

    tab_to("tbody a")
    page.keyboard.press("Enter")
    page.get_by_text("Why this chance").wait_for()
    tab_to("textarea")
    page.keyboard.type("Explained by a merger")
    tab_to("[value=dismissal]")
    page.keyboard.press("Enter")
    page.get_by_text("Dismissed. The ranking").wait_for()
    page.emulate_media(media="print")
    assert page.get_by_text("Case brief. Confidential.").is_visible()
    assert not page.locator("button:visible, nav:visible").count()


def test_a_long_name_does_not_push_a_table_s_figures_out_of_view(trained, site):
    Taxpayer.objects.update(name="W" * 300)
    page = site.log_in("controller", OFFICE)
    status = page.locator("tbody td:last-child").first.bounding_box()
    assert status["x"] + status["width"] <= 1280


def test_the_builder_says_when_its_list_could_not_be_updated(trained, site):
    page = site.log_in("head")
    page.goto("/plans/new/")
    page.route("**/plans/new/", lambda route: route.fulfill(status=502))
    page.get_by_label("Capacity", exact=True).fill("7")
    page.get_by_text("could not be updated").wait_for()
    page.unroute("**/plans/new/")
    page.get_by_label("Capacity", exact=True).fill("8")
    page.get_by_text("The first 8 of 8").wait_for()
    assert not page.get_by_text("could not be updated").is_visible()
    page.reload()
    assert page.get_by_label("Capacity", exact=True).input_value() == "8"
    site.complaints[:] = [said for said in site.complaints if "502" not in said]


def test_a_scenario_is_saved_with_the_values_that_are_typed(trained, site):
    page = site.log_in("director")
    page.goto("/what-if/")
    page.get_by_label("Thresholds").fill("7000")
    page.get_by_label("Name").fill("Typed")
    page.get_by_role("button", name="Save the scenario").dblclick()
    page.get_by_text("The scenario is saved").wait_for()
    assert Scenario.objects.get().question["thresholds"] == [7000]


def test_the_api_docs_need_no_other_host(db, site):
    page = site.log_in("administrator")
    page.goto("/api/v1/docs/")
    page.get_by_text("Store and score one declaration").click()
    assert "00123456" in page.locator(".body-param__example").inner_text()
