"""The lab's learners beside WEKA's: accuracy on two UCI sets, and time on a synthetic table."""

import argparse
import secrets
import time
from pathlib import Path

import numpy as np
import pandas as pd

from apps.demo.economy import make_economy
from benchmarks.install import Install, measure
from tests import synthetic
from veritas_ml.paper import paper_columns

WEKA = {
    "random_forest": ["trees.RandomForest", "-I", 100],
    "decision_tree": ["trees.J48"],
    "decision_table": ["rules.DecisionTable"],
    "part": ["rules.PART"],
    "knn": ["lazy.IBk"],
    "logistic": ["functions.Logistic"],
    "svm": ["functions.SMO"],
    "mlp": ["functions.MultilayerPerceptron"],
    "bayes_net": ["bayes.BayesNet"],
    "naive_bayes": ["bayes.NaiveBayes"],
}


def accuracy(folder):
    theirs = pd.read_csv(folder / "weka_accuracy.csv").set_index(["dataset", "learner"]).accuracy
    for name in ("heart_cleveland", "breast_cancer"):
        with Install() as veritas:
            runs = [
                veritas(
                    "lab", folder / f"{name}.csv", "--label", "label", "--seed", seed, "--json"
                ).json["learners"]
                for seed in (1, 2, 3)
            ]
        print(f"\n{name}: ours, and WEKA's own or else its best, as the mean of three seeds")
        for learner in runs[0]:
            ours = np.mean([run[learner]["accuracy"] for run in runs])
            print(f"  {learner:15}{ours:7.1%}{theirs[name].get(learner, theirs[name].max()):7.1%}")


def speed(jar):
    seed = secrets.randbelow(10**6)
    study = synthetic.study_of(
        synthetic.register_of(make_economy(4_000, synthetic.LAST_YEAR, seed), seed)
    )
    frame = pd.DataFrame(study.examples.matrix[:4_000, paper_columns(study.space)]).add_prefix("x")
    frame["label"] = np.where(study.examples.found[:4_000], "yes", "no")
    with Install() as veritas:
        frame.to_csv(path := veritas.home / "table.csv", index=False)
        ours = veritas(
            "lab",
            path,
            "--label",
            "label",
            "--learners",
            ",".join(WEKA),
            "--decimal",
            ".",
            "--json",
        )
        start = time.perf_counter()
        print(f"\nSeed {seed}: our accuracy, WEKA's, and WEKA's seconds")
        for name, (learner, *options) in WEKA.items():
            ran = measure(
                [
                    "java",
                    "-Xmx2g",
                    "-cp",
                    jar,
                    f"weka.classifiers.{learner}",
                    *options,
                    "-t",
                    path,
                    "-x",
                    10,
                    "-o",
                    "-v",
                ]
            )
            theirs = float(ran.out.rpartition("Correctly Classified Instances")[2].split()[1])
            print(
                "  "
                f"{name:15}{ours.json['learners'][name]['accuracy']:7.1%}{theirs:6.1f}%{ran.seconds:7.1f}"
            )
    print(
        f"Ten learners on {frame.shape[0]:,} rows by {frame.shape[1] - 1}: ours "
        f"{ours.seconds:.1f} s, WEKA {time.perf_counter() - start:.1f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), help="holds uci/")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar", help="that of Debian's weka")
    options = parser.parse_args()
    speed(options.weka)
    if options.data:
        accuracy(options.data / "uci")
