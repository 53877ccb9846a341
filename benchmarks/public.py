"""Accuracy on public stand-ins for tax audits. `--data` is the folder that holds them."""

import argparse
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.install import Install
from tests.services import ROOT
from tests.synthetic import audits_of, declarations_of, study_of
from veritas_ml import metrics
from veritas_ml.accounts import ACCOUNTS
from veritas_ml.paper import paper_columns, paper_forest, positive_chance
from veritas_ml.records import Register
from veritas_ml.timeline import current_rows


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def span(interval):
    return "({:.3f} to {:.3f})".format(*interval)


def back_test(folder, seed):
    with Install() as veritas:
        for kind in ("declarations", "outcomes"):
            veritas("import", kind, folder / f"{kind}.csv")
        found = veritas("backtest", "--seed", seed, "--json").json["segments"]["SME"]
        report = veritas("train", "--seed", seed, "--json").json["segments"]["SME"]
    print(f"\n{folder.name}: out-of-fold AUC {report['auc']:.3f} {span(report['auc_interval'])}")
    for name, own in found["rankings"].items():
        against = found["veritas_against"].get(name)
        ratio = (
            f"ours is {against['ratio']:.2f} times {span(against['interval'])}" if against else ""
        )
        print(f"  {name:17} {own['captured_share']:.3f} {span(own['interval'])} {ratio}")
    dual, auc = found["dual_head_against"]["paper_cascade"], found["auc"]
    print(f"  dual head over the paper's cascade: {dual['ratio']:.2f} {span(dual['interval'])}")
    print(f"  AUC {auc['veritas']:.3f}, the paper's {auc['paper']:.3f}, gain {span(auc['gain'])}")
    for year in found["years"]:
        forecast = "{expected:,.0f} ({low:,.0f} to {high:,.0f})".format(**year["forecast"])
        print(f"  {year['year']}: recovered {year['actual']:,.0f}, forecast {forecast}")


def forests_for_thresholds(declarations, past, thresholds):
    """For each threshold, the chance of reaching it, from the paper's forest fitted for it."""
    rows = declarations.sort_values(["tin", "fiscal_year"])
    number = {tin: at for at, tin in enumerate(rows.tin.unique())}
    register = Register(
        declarations_of(
            rows.tin.map(number),
            rows.fiscal_year.astype(int),
            {name: pd.to_numeric(rows[name]) for name in ACCOUNTS if name in rows},
            activity=rows.activity_code.to_numpy(dtype=object),
        ),
        audits_of(
            (number[a.tin], *[int(a.fiscal_year)] * 2, None, a.closed_on, float(a.recovery))
            for a in past.itertuples()
        ),
    )
    study = study_of(register)
    examples, columns = study.examples, paper_columns(study.space)
    recovery = examples.recovery * study.space.index.level(examples.year)
    matrix = study.space.matrix(current_rows(register))[:, columns]
    index = pd.MultiIndex.from_arrays([rows.tin, rows.fiscal_year.astype(int)])
    return [
        pd.Series(
            positive_chance(paper_forest(examples.matrix[:, columns], recovery >= own, 0), matrix),
            index,
        )
        for own in thresholds
    ]


def with_last_year_withheld(folder):
    declarations, outcomes = read(folder / "declarations.csv"), read(folder / "outcomes.csv")
    past, later = (outcomes[(outcomes.fiscal_year == "2022") == own] for own in (False, True))
    keys = pd.MultiIndex.from_arrays([later.tin, later.fiscal_year.astype(int)])
    findings = past.recovery.astype(float).loc[lambda own: own > 0]
    thresholds = findings.quantile([0.25, 0.5, 0.75]).tolist()
    print(f"\n{folder.name}, with the outcomes of 2022 withheld")
    for segment in ("LT", "SME"):
        with Install() as veritas:
            veritas.load("declarations", declarations.assign(segment=segment))
            veritas.load("outcomes", past)
            veritas("train")
            veritas("score")
            plan = veritas.written(
                "plan", "--segment", segment, "--quarter", "2023Q1", "--capacity", 100
            )
            scores = [veritas.written("export", "scores", "--threshold", own) for own in thresholds]
        got = later[later.tin.isin(plan.tin)].recovery.astype(float).clip(0).sum()
        share = got / later.recovery.astype(float).clip(0).sum()
        print(f"  as {segment}: {len(plan)} cases, which hold {share:.0%} of 2022's recovery")
    rivals = forests_for_thresholds(declarations, past, thresholds)
    for threshold, ours, theirs in zip(thresholds, scores, rivals, strict=True):
        reached = later.recovery.astype(float).to_numpy() >= threshold
        ours = ours.set_index(["tin", "fiscal_year"]).p_above_threshold
        one, other = ((own[keys].to_numpy() - reached) ** 2 for own in (ours, theirs))
        gain = metrics.interval(
            metrics.bootstrap((other - one).take, np.arange(len(one))).mean(axis=1)
        )
        print(
            f"  Brier at {threshold:,.0f}: {one.mean():.4f}, a forest {other.mean():.4f}, gain "
            f"{span(gain)}"
        )


def differing(source, again):
    one, other = (
        own.loc[source.index, list(ACCOUNTS)].map(lambda cell: cell and Decimal(cell))
        for own in (source, again)
    )
    return (one != other).sum().sum()


def round_trip(folder):
    source = read(folder / "declarations.csv").set_index(["tin", "fiscal_year"])
    with Install() as demo:
        demo("demo", "--no-serve")
        demo.env["VERITAS_HOME"] += "/demo"
        demo("import", "declarations", folder / "declarations.csv")
        demo("export", "declarations", "--out", path := demo.home / "out.csv")
        again = read(path).set_index(["tin", "fiscal_year"]).loc[source.index]
        scored = demo.written("export", "scores").loc[
            lambda own: own.tin.isin(source.index.levels[0])
        ]
    print(f"\n{folder.name}: {len(source):,} rows, {differing(source, again)} amounts differ")
    print(
        f"  {len(scored):,} scored by the demo's model, {scored.unfamiliar.mean():.0%} unfamiliar"
    )


def through_a_mapping(folder):
    source = read(folder / "declarations.csv").query("fiscal_year == '2022'").set_index("tin")
    books = [folder / f"{name}_2022.xlsx" for name in ("balance", "income")]
    with Install() as veritas:
        took = veritas(
            "import", "declarations", *books, "--mapping", ROOT / "examples/colombia.toml"
        )
        veritas("export", "declarations", "--out", path := veritas.home / "out.csv")
        again = read(path).set_index("tin")
    assert set(again.index) == set(source.index)
    print(
        f"  its workbooks: {len(again):,} rows in {took.seconds:.1f} s, "
        f"{differing(source, again)} amounts differ"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in ("audited_firms", "fictional_audits"):
        back_test(options.data / name, options.seed)
    with_last_year_withheld(options.data / "audited_firms")
    round_trip(options.data / "colombia")

    through_a_mapping(options.data / "colombia")
