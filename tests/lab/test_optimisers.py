import numpy as np
import pytest

from veritas_ml.optimisers import lemurs, particle_swarm

CENTRE = np.array([1.3, -2.1, 0.7, 3.2])  # of each function, away from the range's
LOW, HIGH, SIZE, GENERATIONS = np.full(4, -5.12), np.full(4, 5.12), 50, 400


def sphere(positions):
    return np.sum((positions - CENTRE) ** 2, axis=1)


def ackley(positions):
    away = positions - CENTRE
    ripples = np.exp(np.cos(2 * np.pi * away).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(away**2, axis=1))) - ripples


def rastrigin(positions):
    away = positions - CENTRE
    return np.sum(away**2 + 10 - 10 * np.cos(2 * np.pi * away), axis=1)


@pytest.mark.parametrize("search", [particle_swarm, lemurs])
@pytest.mark.parametrize("loss", [sphere, ackley, rastrigin])
def test_it_reaches_the_minimum_and_beats_random_search_on_the_same_budget(search, loss):
    ends = []
    for seed in range(5):
        calls = []
        found = search(
            lambda own, calls=calls: calls.append(len(own)) or loss(own),
            LOW,
            HIGH,
            SIZE,
            GENERATIONS,
            seed,
        )
        at_random = loss(np.random.default_rng(seed).uniform(LOW, HIGH, (sum(calls), 4))).min()
        assert calls == [SIZE] * GENERATIONS
        assert found.progress == sorted(found.progress, reverse=True)
        assert loss(found.position[None])[0] == found.progress[-1] < at_random
        ends.append(found.progress[-1])
    assert np.median(ends) < 1e-4
