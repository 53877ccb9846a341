"""Each job as it is usually written: pandas, `bulk_create` and scikit-learn's forests.

It runs in an install's environment, and prints the job's own seconds, without starting up.
"""

import os
import sys
import time
import warnings

import django
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from veritas_ml.accounts import ACCOUNTS
from veritas_ml.ratios import ratios

os.environ["DJANGO_SETTINGS_MODULE"] = "veritas_site.settings"
django.setup()
warnings.filterwarnings("ignore", "pandas only supports SQLAlchemy")

from django.db import connection, transaction  # noqa: E402

from apps.core.models import Office  # noqa: E402
from apps.register.models import Declaration, Taxpayer  # noqa: E402
from apps.scoring.models import ModelSet, Score, Sheet  # noqa: E402

BATCH, CHUNK = 2_000, 50_000


def load(path):
    start = time.perf_counter()
    frame = pd.read_csv(path, dtype={"tin": str, "activity_code": str}, parse_dates=["filed_on"])
    frame[list(ACCOUNTS)] = (frame[list(ACCOUNTS)].apply(pd.to_numeric) * 100).round().astype(int)
    assert frame.tin.notna().all()
    assert frame.segment.isin(["SME", "LT"]).all()
    assert frame.fiscal_year.between(1950, 2100).all()
    assert not frame.duplicated(["tin", "fiscal_year", "filed_on"]).any()
    with transaction.atomic():
        offices = {name: Office.objects.create(name=name).pk for name in frame.office.unique()}
        firms = frame.drop_duplicates("tin", keep="last").assign(
            office_id=lambda own: own.office.map(offices)
        )
        details = firms[["tin", "name", "segment", "activity_code", "office_id"]].to_dict("records")
        made = Taxpayer.objects.bulk_create([Taxpayer(**row) for row in details], BATCH)
        frame["taxpayer_id"] = frame.tin.map({own.tin: own.pk for own in made})
        frame = frame.drop(columns=["tin", "name", "office"])
        for at in range(0, len(frame), CHUNK):
            rows = frame.iloc[at : at + CHUNK].to_dict("records")
            Declaration.objects.bulk_create([Declaration(**row) for row in rows], BATCH)
    return time.perf_counter() - start


def register():
    columns = ", ".join(["id", "taxpayer_id", "fiscal_year", "segment", "activity_code", *ACCOUNTS])
    frame = pd.read_sql(f"SELECT {columns} FROM register_declaration ORDER BY id", connection)
    return frame.drop_duplicates(["taxpayer_id", "fiscal_year"], keep="last")


def features(frame):
    accounts = frame[list(ACCOUNTS)].to_numpy(float)
    return np.column_stack([accounts, ratios(accounts), frame.activity_code.astype(int)])


def audited(frame):
    sql = "SELECT taxpayer_id, last_year AS fiscal_year, recovery FROM register_outcome"
    return frame.merge(pd.read_sql(f"{sql} WHERE closed_on IS NOT NULL", connection))


def forest(rows, target):
    return RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(features(rows), target)


def score():
    known = audited(register())
    findings = known[known.recovery > 0]
    first = forest(known, known.recovery > 0)
    second = forest(findings, findings.recovery >= findings.recovery.median())
    start = time.perf_counter()
    frame = register().rename(columns={"id": "declaration_id"})
    matrix = features(frame)
    scores = frame[["declaration_id", "taxpayer_id", "fiscal_year", "segment"]].assign(
        chance=first.predict_proba(matrix)[:, 1],
        above_threshold=second.predict_proba(matrix)[:, 1],
        flagged=lambda own: own.chance >= 0.5,
    )
    unused = dict.fromkeys(
        (
            "amount",
            "expected",
            "dual_chance",
            "revenue_at_risk",
            "anomaly",
            "unfamiliar",
            "audited",
        ),
        0,
    )
    with transaction.atomic():
        sheet = Sheet.objects.create(model_set=ModelSet.active())
        for at in range(0, len(scores), CHUNK):
            rows = scores.iloc[at : at + CHUNK].to_dict("records")
            Score.objects.bulk_create([Score(sheet=sheet, **row, **unused) for row in rows], BATCH)
        seconds = time.perf_counter() - start
        transaction.set_rollback(True)
    return seconds


def what_if(thresholds):
    start = time.perf_counter()
    frame = register().query("segment == 'SME'")
    findings, matrix = audited(frame).query("recovery > 0"), features(frame)
    for threshold in map(float, thresholds.split(",")):
        chance = forest(findings, findings.recovery >= 100 * threshold).predict_proba(matrix)[:, -1]
        frame.assign(chance=chance).groupby("taxpayer_id").chance.max().nlargest(100)
    return time.perf_counter() - start


if __name__ == "__main__":
    print({"import": load, "score": score, "whatif": what_if}[sys.argv[1]](*sys.argv[2:]))
