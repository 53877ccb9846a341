import numpy as np
import pandas as pd
import pytest

from tests.kit import file_of, veritas

pytestmark = pytest.mark.usefixtures("db")


def studied(seed, respondents, planted):
    veritas("factors", "--template", path := file_of(""))
    names, generator = list(pd.read_csv(path).columns), np.random.default_rng(seed)
    survey = pd.DataFrame(generator.integers(1, 6, (respondents, len(names))), columns=names)
    survey["impact"] = (
        survey.iloc[:, planted].sum(axis=1) + generator.normal(size=respondents)
    ).round()
    result = veritas("factors", file_of(survey.to_csv(index=False)), "--target", "impact", "--json")
    return result, [names[at] for at in planted]


def test_planted_factors_are_found():
    result, planted = studied(0, 80, [2, 9, 20])
    factors = result.json["factors"]
    assert len(factors) == 22
    assert len({own["name"].partition(":")[0] for own in factors}) == 5
    assert {own["name"] for own in factors if own["tier"] == "high"} == set(planted)
    assert min(own["low"] for own in factors[:3]) > max(own["high"] for own in factors[3:])
    for share in ("importance", "connection_weight"):
        assert sum(own[share] for own in factors) == pytest.approx(100)
        assert min(own[share] for own in factors[:3]) > max(own[share] for own in factors[3:])


def test_pure_noise_is_ranked_for_at_most_one_seed_in_ten():
    results = [studied(seed, 20, [])[0] for seed in range(20)]
    unranked = [own for own in results if not own.json["factors"]]
    assert len(unranked) >= 18
    assert "no better than the mean" in unranked[0].err


def rated(headers, mistakes):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (12, 4)), columns=headers)
    for (row, column), value in mistakes.items():
        table.iloc[row, column] = value
    return file_of(table.to_csv(index=False))


def test_a_survey_rating_outside_one_to_five_is_refused_by_row_column_and_value():
    headers = ["Economic: accounting", "Social: rule of law", "Our added factor", "impact"]
    survey = rated(headers, {(1, 1): 55, (4, 3): 99, (6, 2): 0})
    said = veritas("factors", survey, "--target", "impact", status=1).err
    assert "must be from 1 to 5" in said
    assert "row 3, column Social: rule of law: 55; row 6, column impact: 99; row 8" in said


def test_a_table_that_is_not_the_survey_may_hold_any_number():
    table = rated(["visits", "staff", "branches", "impact"], {(1, 1): 55, (4, 3): 99})
    assert veritas("factors", table, "--target", "impact", "--json").json["rows"] == 12
