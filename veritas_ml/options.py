"""What an analyst can choose about a training."""

from dataclasses import dataclass

# The hidden layers of each architecture. The paper's first layer is as wide as its input.
ARCHITECTURES = {"compact": (64, 32), "paper": (0, 1000, 500, 250, 50)}


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = 0
    select_features: bool = False
    exclude: tuple[str, ...] = ()
    architecture: str = "compact"
    resample: bool = False
    tune: bool = False
    beta: float = 0.3
    batch_size: int = 128
    learning_rate: float = 0.003
