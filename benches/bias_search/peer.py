"""The published bias search (JGG generations, AREX crossover) in vectorized NumPy."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

POPULATION, PARENTS, CHILDREN, GENERATIONS = 600, 20, 100, 400
ADAPTATION, DRIFT_PENALTY = 0.01, 0.3
# Temporaries of this many rows stay in the cache.
BLOCK = 1024


class Recall:
    """Macro recall among each row's three highest logits, for a batch of biases at once."""

    def __init__(self, logits: NDArray[np.float32], truth: NDArray[np.uint32]) -> None:
        top = np.argpartition(logits, -3, axis=1)[:, -3:]
        is_true = top == truth[:, None]
        # A row whose class is not among the three is never right.
        rows = np.flatnonzero(is_true.any(axis=1))
        rivals = top[rows][~is_true[rows]].reshape(-1, 2)
        margins = logits[rows, truth[rows]][:, None] - logits[rows[:, None], rivals]
        sizes = np.bincount(truth, minlength=logits.shape[1])
        self.weights = 1 / (np.maximum(sizes, 1) * np.count_nonzero(sizes))
        self.blocks = []
        for label in np.flatnonzero(sizes):
            own = np.flatnonzero(truth[rows] == label)
            for start in range(0, len(own), BLOCK):
                block = own[start : start + BLOCK]
                self.blocks.append(
                    (label, rivals[block].T.copy(), margins[block].T.copy()[:, :, None])
                )

    def __call__(self, biases: NDArray[np.float64]) -> NDArray[np.float64]:
        by_class = np.ascontiguousarray(biases.T, dtype=np.float32)
        recall = np.zeros(len(biases))
        for label, rivals, margins in self.blocks:
            beaten = (by_class - by_class[label]).take(rivals, axis=0) < margins
            hits = (beaten[0] & beaten[1]).sum(axis=0, dtype=np.uint16)
            recall += self.weights[label] * hits
        return recall


def search(recall: Recall, seed: int) -> Iterator[NDArray[np.float64]]:
    """Yields the best bias so far: of the first population, then after each generation."""

    def cost(biases: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(DRIFT_PENALTY * biases.mean(axis=1) ** 2 - recall(biases))

    rng = np.random.default_rng(seed)
    population = rng.uniform(-1, 1, (POPULATION, len(recall.weights)))
    costs = np.concatenate([cost(part) for part in np.split(population, POPULATION // CHILDREN)])
    best, best_cost = population[costs.argmin()].copy(), costs.min()
    yield best

    by_rank = 2 * np.arange(PARENTS, 0, -1) / (PARENTS * (PARENTS + 1))
    expansion = 1.0
    for _ in range(GENERATIONS):
        places = rng.choice(POPULATION, PARENTS, replace=False)
        parents = population[places[costs[places].argsort()]]
        mixes = rng.normal(0, (PARENTS - 1) ** -0.5, (CHILDREN, PARENTS))
        children = by_rank @ parents + expansion * mixes @ (parents - parents.mean(axis=0))
        child_costs = cost(children)
        survivors = child_costs.argsort()[:PARENTS]
        population[places], costs[places] = children[survivors], child_costs[survivors]
        if child_costs[survivors[0]] < best_cost:
            best, best_cost = children[survivors[0]], child_costs[survivors[0]]
        means = mixes[survivors].mean(axis=0)
        progress = PARENTS * (means**2).sum() - means.sum() ** 2
        expansion = max(1.0, expansion * np.sqrt(1 - ADAPTATION + ADAPTATION * progress))
        yield best
