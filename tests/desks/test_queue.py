"""The controller's list, which reads a snapshot, against the scores in the database."""

import json
import random

import pytest

from apps.register.models import Taxpayer
from apps.scoring import scoring
from apps.scoring.ledger import ledger_of, take_snapshot
from apps.scoring.models import Score, Sheet
from tests.kit import load, logged_in, veritas
from tests.portal.kit import FILING, YEAR, Portal

pytestmark = pytest.mark.usefixtures("trained")


def listed(client, **query):
    rows = client.get("/declarations/", {"show": "all"} | query).context["rows"]
    return rows.count, [(own.taxpayer_id, own.fiscal_year) for own in rows.rows]


@pytest.mark.parametrize(
    ("sort", "field"),
    [("-expected", "-expected"), ("year", "fiscal_year"), ("-anomaly", "-anomaly")],
)
@pytest.mark.parametrize("page", [1, 4, 999])
def test_each_page_is_that_of_the_same_query(sort, field, page):
    stored = Score.objects.live().filter(taxpayer__office__name="Coast", sector="Sales")
    wanted = list(
        stored.order_by(field, "taxpayer", "fiscal_year").values_list("taxpayer", "fiscal_year")
    )
    start = 25 * min(page - 1, (len(wanted) - 1) // 25)
    shown = listed(logged_in("controller", "Coast"), sector="Sales", sort=sort, page=page)
    assert shown == (len(wanted), wanted[start : start + 25])


@pytest.mark.parametrize("most_recent", [0, 1000])
def test_it_follows_filings_moves_and_scores_that_go(monkeypatch, most_recent):
    monkeypatch.setattr(scoring, "MOST_RECENT", most_recent)
    client, portal, first = logged_in("controller", "Coast"), Portal(), Sheet.objects.get().snapshot
    count, (top, *_) = listed(client)
    portal.file(office="Coast", turnover=1)
    assert (listed(client)[0], listed(client)[1][0]) == (count + 1, top)
    portal.file(turnover=10**11, total_assets=10**11)
    assert listed(client)[1][0][1] == YEAR
    load("taxpayers", "tin,office\nnew-1,North\n")
    assert top == listed(client)[1][0]
    veritas("score")
    assert listed(client)[0] == count
    assert (Sheet.objects.get().snapshot != first) == (not most_recent)
    everyone = listed(logged_in("director"))[0]
    load("declarations", f"tin,fiscal_year,turnover,activity_code\nnew-1,{YEAR},5,6419\n")
    veritas("score")
    assert listed(logged_in("director"))[0] == everyone - 1


def test_filings_since_the_snapshot_take_their_places():
    pick, portal = random.Random(0).choice, Portal()
    tins = ["!first", "0001", "~last", *Taxpayer.objects.values_list("tin", flat=True)[:4]]
    years = [YEAR - 9, YEAR - 2, YEAR - 1, YEAR]
    portal.batch(
        [FILING | {"tin": pick(tins), "fiscal_year": pick(years), "cash": at} for at in range(40)]
    )
    sheet = Sheet.objects.get()
    merged = ledger_of(sheet)
    Sheet.objects.update(**take_snapshot(sheet))
    afresh = ledger_of(Sheet.objects.get())
    assert merged is not afresh
    assert merged.scores.to_pylist() == afresh.scores.to_pylist()
    assert merged.firms.to_pylist() == afresh.firms.to_pylist()


def test_postgresql_knows_of_a_new_sheet_before_it_is_read(services):
    if not services:
        pytest.skip("SQLite keeps no statistics")
    veritas("settings", "sme_threshold=5")
    veritas("score")
    sheet = Sheet.objects.live().get()
    (plan,) = json.loads(sheet.scores.explain(format="json"))
    assert plan["Plan"]["Plan Rows"] == sheet.scores.count()
