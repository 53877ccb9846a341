"""Two population searches. Each hands its whole population to the loss at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from veritas_ml.arrays import Array

Loss = Callable[[Array], Array]  # from a row for each member, to each member's loss
TOP_SPEED = 0.2  # of the range


class Found(NamedTuple):
    position: Array
    progress: list[float]  # the best loss after each generation, the first included


def particle_swarm(
    loss: Loss, low: Array, high: Array, size: int, generations: int, seed: int, start: float = 1
) -> Found:
    """IPSO: a particle first trusts its own best, and by the end the swarm's.

    The swarm starts in the middle `start` of the range, with its top speed in proportion.
    """
    generator, shape = np.random.default_rng(seed), (size, len(low))
    position = (low + high) / 2 + start * (high - low) * generator.uniform(-0.5, 0.5, shape)
    speed, top_speed = np.zeros(shape), TOP_SPEED * start * (high - low)
    best, lowest = position.copy(), loss(position)
    progress = [float(lowest.min())]
    for time in np.linspace(0, 1, generations - 1):
        own, social, inertia = 2.5 - 2 * time, 0.5 + 2 * time, 0.9 - 0.5 * time
        speed = (
            inertia * speed
            + own * generator.random(shape) * (best - position)
            + social * generator.random(shape) * (best[lowest.argmin()] - position)
        ).clip(-top_speed, top_speed)
        position = (position + speed).clip(low, high)
        better = (losses := loss(position)) < lowest
        best[better], lowest[better] = position[better], losses[better]
        progress.append(float(lowest.min()))
    return Found(best[lowest.argmin()], progress)


def lemurs(loss: Loss, low: Array, high: Array, size: int, generations: int, seed: int) -> Found:
    """Each coordinate jumps by up to its distance from the next fitter lemur, or from the best."""
    generator, shape = np.random.default_rng(seed), (size, len(low))
    position = generator.uniform(low, high, shape)
    lowest = loss(position)
    progress = [float(lowest.min())]
    for risk in np.linspace(0.5, 0.1, generations - 1):
        order = lowest.argsort(kind="stable")
        position, lowest = position[order], lowest[order]
        neighbour = position[np.abs(np.arange(size) - 1)]  # the best one's is the second
        guide = np.where(generator.random(shape) < risk, neighbour, position[0])
        jumped = (position + np.abs(position - guide) * generator.uniform(-1, 1, shape)).clip(
            low, high
        )
        better = (losses := loss(jumped)) < lowest
        position[better], lowest[better] = jumped[better], losses[better]
        progress.append(float(lowest.min()))
    return Found(position[lowest.argmin()], progress)
