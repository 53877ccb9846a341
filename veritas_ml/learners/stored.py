"""Every learner that a stored model may hold. Importing this makes them known to `unpack`."""

from veritas_ml.learners import anchor, dual_head, ipso_svm, linear, trees

__all__ = ["anchor", "dual_head", "ipso_svm", "linear", "trees"]
