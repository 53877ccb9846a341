import numpy as np
import pandas as pd
import pytest

from apps.scoring.loading import active_set, models_of
from tests.kit import exported, file_of, load, planned, veritas
from veritas_ml.learners.catalogue import LEARNERS, fit_to_store
from veritas_ml.options import LAYER_ONE, LEARNER_NAMES
from veritas_ml.storage import pack, unpack


def table(rows=240):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 4)).round(2), columns=list("abcd"))
    frame["kind"] = generator.choice(["shop", "farm"], rows)
    frame["label"] = np.where(frame.a + frame.b / 2 + (frame.kind == "shop") > 0.3, "yes", "no")
    return frame.assign(c=frame.c.mask(frame.d > 1), id=frame.label.rank(method="first"))


def compared(text, *options, status=0):
    return veritas(
        "lab", file_of(text), "--label", "label", "--folds", 3, "--json", *options, status=status
    )


def test_every_learner_finds_a_plain_rule_among_text_and_empty_cells(db):
    result = compared(table().to_csv(index=False)).json
    assert list(result["learners"]) == list(LEARNER_NAMES) == list(LEARNERS)
    assert {
        name: own["accuracy"] for name, own in result["learners"].items() if own["accuracy"] < 0.73
    } == {}
    assert result["positives"] == (table().label == "yes").sum()
    assert "a" in result["elimination"]["kept"]
    assert "id" in result["notices"][1]
    progress = result["learners"]["ipso_mlp"]["convergence"]
    assert progress[-1] < progress[0] / 2


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_figures(db):
    saved = "A title\n\n" + table().to_csv(index=False, sep=";", decimal=",", na_rep="?") + "\n"
    plain, odd = (
        compared(own, "--learners", "logistic").json for own in (table().to_csv(index=False), saved)
    )
    assert plain["learners"] == odd["learners"]


def test_rows_of_one_taxpayer_stay_in_one_fold(db):
    noise = table(100).assign(label=np.arange(100) % 2, tin=range(100))
    repeated = pd.concat([noise] * 5)
    grouped, loose = (
        compared(own.to_csv(index=False), "--learners", "random_forest").json["learners"][
            "random_forest"
        ]["auc"]
        for own in (repeated, repeated.drop(columns="tin"))
    )
    assert grouped < 0.7 < 0.95 < loose


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda own: own.assign(label=own.index % 3), "two values"),
        (lambda own: own.assign(label=own.index < 4), "separate cases"),
        (lambda own: own.drop(columns="label"), "no column 'label'"),
        (lambda own: own[["label"]], "nothing to learn"),
        (lambda own: own.assign(b=["oops", *own.b[1:]]), "row 2, column b: 'oops' is not a number"),
    ],
)
def test_a_table_that_cannot_be_compared_is_refused(db, change, said):
    assert said in compared(change(table()).to_csv(index=False), status=1).err


def test_each_question_to_the_register(trained):
    def asked(*options, status=0):
        return veritas("lab", "--learners", "logistic", "--json", *options, status=status)

    report, sme = active_set().report["segments"], asked().json
    assert (sme["rows"], sme["positives"]) == (report["SME"]["rows"], report["SME"]["findings"])
    assert asked("--question", "layer_2").json["rows"] == sme["positives"]
    assert asked("--question", "lt").json["rows"] == report["LT"]["rows"]
    assert asked("--sector", "sales").json["rows"] < sme["rows"] / 2
    assert "income_before" in asked("--rule", "income", status=1).err
    single = [row for row in exported("outcomes") if row["fiscal_year"] and row["closed_on"]]
    text = pd.DataFrame(single).assign(
        income_before=100, income_after=lambda own: 114 + own.index % 2
    )
    load("outcomes", text.to_csv(index=False))
    by_income = asked("--rule", "income").json
    assert by_income["positives"] == pytest.approx(by_income["rows"] / 2, rel=0.1)


@pytest.mark.parametrize("name", LAYER_ONE)
def test_a_stored_learner_is_the_labs_model_and_its_reasons_add_up(name):
    frame = table()
    given = (
        frame[list("abcd")].to_numpy(np.float32),
        (frame.label == "yes").to_numpy(),
        np.arange(len(frame)),
        0,
    )
    in_lab, stored = LEARNERS[name](*given).model, unpack(pack(fit_to_store(name, *given)))
    margin = stored.margin(given[0])
    chance = margin / 4 + 0.5 if name == "random_forest" else stored.predict_proba(given[0])
    assert chance == pytest.approx(in_lab.predict_proba(given[0]), abs=1e-5)
    assert stored.contributions(given[0][:20]).sum(axis=1) == pytest.approx(margin[:20], abs=1e-4)
    assert stored.margin(given[0][:1]) == pytest.approx(margin[:1])


@pytest.mark.parametrize("name", ["random_forest", "ipso_svm"])
def test_a_winner_goes_to_work(trained, name):
    report = veritas("train", "--learner", name, "--promote", "--json").json["segments"]["SME"]
    assert list(report["chance_weights"]) == [name]
    assert name in models_of(active_set()).segments["SME"].members
    assert all(row["model_set"] == "2" and row["reasons"] for row in planned())
