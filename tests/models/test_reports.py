"""A set's pages follow the director's settings, and say how it was trained."""

import html
import re

import numpy as np
import pytest

from apps.core import files
from apps.core.errors import Refusal
from apps.scoring.column_names import column_label, find_columns
from apps.scoring.models import ModelSet
from tests.kit import exported, finish_jobs, logged_in, veritas
from tests.models.kit import load_audited
from tests.services import ROOT
from veritas_ml.features import FIXED_FEATURES


def share_flagged(segment):
    scores = [row for row in exported("scores") if row["segment"] == segment]
    return np.mean([row["flagged"] == "true" for row in scores])


@pytest.mark.parametrize(
    ("segment", "setting"), [("SME", "sme_cut_off=75%"), ("LT", "lt_threshold=500")]
)
def test_the_report_and_the_drift_panel_follow_the_director(db, segment, setting):
    def pages():
        report = analyst.get("/models/1/").context["report"]
        return report, analyst.get(f"/models/1/drift/?segment={segment}").context["drift"]

    load_audited(segment=segment)
    veritas("train")
    analyst = logged_in("analyst")
    by_default, (before, _) = share_flagged(segment), pages()
    veritas("settings", setting)
    flagged, (report, drift) = share_flagged(segment), pages()
    assert abs(flagged - by_default) > 0.1
    assert drift["flagged"] == drift["at_training"]["flagged"] == pytest.approx(flagged)
    assert report["selection_rates"]["all"]["flagged"] == pytest.approx(flagged)
    question = "finding" if segment == "SME" else "above_threshold"
    confusion = report["questions"][question]["model"]["confusion"]
    assert confusion != before["questions"][question]["model"]["confusion"]
    assert (confusion["tp"] + confusion["fp"]) / 300 == pytest.approx(flagged, abs=0.1)

    files.remove("training-record/")  # as in a set of release 0.1.1
    files.remove("drift/")
    _, drift = pages()
    assert (drift["flagged"], drift["at_training"]["flagged"]) == (pytest.approx(flagged), None)
    assert "this report is at its own" in analyst.get("/models/1/").text


def test_pages_name_the_options_and_the_next_training_takes_them_only_if_asked(db):
    load_audited()
    analyst = logged_in("analyst")
    typed = {"learner": "logistic", "exclude": "Staff count, gross margin, Sector"}
    analyst.post("/models/train/", typed | {"architecture": "compact", "seed": 0})
    finish_jobs()
    assert ModelSet.active().options["exclude"] == ["x_staff_count", "gross_margin", "sector"]
    named = "Learner: Logistic regression. Columns left out: Staff count; Gross margin; Sector."
    for address in ("/models/", "/models/1/", "/models/1/promote/", "/models/train/"):
        assert named in analyst.get(address).text
    assert named in veritas("models", "show").out

    page = analyst.get("/models/train/")
    assert not page.context["form"]["exclude"].value()
    assert page.context["form"]["learner"].value() != "logistic"
    link = html.unescape(re.search(r'href="(\?[^"]+)">Fill in', page.text)[1])
    form = analyst.get(f"/models/train/{link}").context["form"]
    assert (form["learner"].value(), bool(form["tune"].value())) == ("logistic", False)
    assert form["exclude"].value() == "x_staff_count, gross_margin, sector"
    assert f"Model set 1 had other options. {named}" in veritas("train").err


def test_every_label_that_pages_show_names_its_column():
    names = (*FIXED_FEATURES, "x_staff_count")
    for separator in (", ", "; "):
        typed = separator.join(map(column_label, names))
        assert find_columns([typed], ["x_staff_count"]) == names
    assert find_columns(["cash x_cash"], ["x_cash"]) == ("cash", "x_cash")
    assert find_columns(["cash"], ["x_cash"]) == ("cash",)
    assert find_columns(["Cash"], ["x_cash"]) == ("cash", "x_cash")
    with pytest.raises(Refusal, match="Did you mean “Gross margin”"):
        find_columns(["Gros margin"], [])


@pytest.mark.parametrize("folder", ["scoring", "lab"])
def test_every_table_scrolls_by_itself_on_a_phone(folder):
    for path in (ROOT / "templates" / folder).glob("*.html"):
        text = path.read_text(encoding="utf-8")
        wrapped = re.findall(r'<div class="scroll[^>]*><table', text)
        assert len(wrapped) == text.count("<table"), path.name
