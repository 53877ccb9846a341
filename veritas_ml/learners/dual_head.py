"""The dual-head network as it is stored and scored. `dual_head_training` fits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from veritas_ml.arrays import Array
from veritas_ml.learners.sampled import OnScaled
from veritas_ml.storage import storable

CLASS_HEAD, REVENUE_HEAD = 0, 1
NETWORK, NETWORK_REVENUE = "network", "network revenue"  # their names in a model set


def forward(
    layers: Sequence[tuple[Array, Array]],
    scaled: Array,
    drop: Callable[[int, Array], Array] | None = None,
) -> Array:
    """Both heads, a column each. It takes JAX arrays in training and NumPy arrays in scoring."""
    hidden = scaled
    for depth, (weights, bias) in enumerate(layers[:-1]):
        hidden = (hidden @ weights + bias).clip(0)
        if drop and depth < len(layers) - 2:
            hidden = drop(depth, hidden)
    weights, bias = layers[-1]
    heads: Array = hidden @ weights + bias
    return heads


@storable
@dataclass(frozen=True)
class Head(OnScaled):
    """One output of the network: the log odds, or the correction to the anchor's log amount."""

    layers: list[tuple[Array, Array]]
    column: int

    def both(self, matrix: Array) -> Array:
        """The margins of this head and its fellow, for the price of one."""
        return forward(self.layers, self.scaler.scale(matrix).astype(np.float64))

    def scaled_margin(self, scaled: Array) -> Array:
        return forward(self.layers, scaled)[:, self.column]
