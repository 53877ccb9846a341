"""What an analyst can choose about a training or a comparison."""

from dataclasses import dataclass

# The hidden layers of each architecture. The paper's first layer is as wide as its input.
ARCHITECTURES = {"compact": (64, 32), "paper": (0, 1000, 500, 250, 50)}
LEARNER_NAMES = {
    "random_forest": "Random forest",
    "decision_tree": "Decision tree",
    "decision_table": "Decision table",
    "part": "PART",
    "knn": "Nearest neighbours",
    "logistic": "Logistic regression",
    "svm": "Linear SVM",
    "mlp": "Multilayer perceptron",
    "bayes_net": "Bayesian network",
    "naive_bayes": "Naive Bayes",
    "xgboost": "XGBoost",
    "adaboost": "AdaBoost",
    "lda": "Linear discriminant",
    "ipso_mlp": "IPSO-MLP",
    "ipso_svm": "IPSO-SVM",
    "lemurs_mlp": "Lemurs network",
    "dual_head": "Dual-head network",
}
MEASURES = ("accuracy", "precision", "recall", "f1", "auc")
BLEND = "blend"
LAYER_ONE = ("random_forest", "xgboost", "logistic", "ipso_mlp", "ipso_svm", "lemurs_mlp")


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = 0
    learner: str = BLEND  # of layer 1
    select_features: bool = False
    exclude: tuple[str, ...] = ()
    architecture: str = "compact"
    resample: bool = False
    tune: bool = False
    beta: float = 0.3
    batch_size: int = 128
    learning_rate: float = 0.003
