"""Runs the peers, which need libraries that VERITAS does not."""

import sys

import numpy as np

from apps.demo.economy import make_economy
from benchmarks.install import measure
from tests import synthetic
from tests.services import ROOT
from veritas_ml.paper import paper_columns

PEERS = ROOT / ".venv-peers/bin"


def with_papers_forest(action, folder, *more):
    """The forest learns from 4,063 synthetic audits of 41 features. Also returns them."""
    if not PEERS.exists():
        sys.exit("The peers are not installed. Run: make .venv-peers/installed")
    study = synthetic.study_of(
        synthetic.register_of(make_economy(4_000, synthetic.LAST_YEAR, 1), 1)
    )
    matrix = study.examples.matrix[:, paper_columns(study.space)]
    np.savez(path := folder / "audits.npz", matrix=matrix, found=study.examples.found)
    return measure(
        [PEERS / "python", ROOT / "benchmarks/peers/forest.py", action, path, *more]
    ).out, matrix
