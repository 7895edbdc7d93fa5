"""A linear SVM for a whole sweep of C at once.

It minimises what scikit-learn's `LinearSVC` does (squared hinge, penalised intercept). Each Newton
step is a ridge regression on the samples inside the margin, so one Gram matrix, corrected for the
samples that cross the margin, serves every step and every C.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_blas_funcs, get_lapack_funcs, qr

from analysis.arrays import Floats

MOST_STEPS = 100
CHUNK_ROWS = 1024


class Samples:
    """Blocks of feature columns and a target `y`, in the blocks' precision.

    The blocks are joined only a few rows at a time, so no copy of the whole matrix is made.
    """

    def __init__(self, blocks: Sequence[NDArray], y: NDArray) -> None:
        self.blocks, self.y = blocks, y.astype(blocks[0].dtype, copy=False)
        edges = list(accumulate((block.shape[1] for block in blocks), initial=0))
        self.spans, self.width = [slice(*pair) for pair in pairwise(edges)], edges[-1]

    def gram(self, rows: NDArray, weights: NDArray) -> NDArray:
        """The lower triangle of the weighted Gram matrix of these rows of [features, 1, y]."""
        gram = np.zeros((self.width + 2, self.width + 2), self.y.dtype, order="F")
        self.add_to(gram, rows, weights)
        return gram

    def add_to(self, gram: NDArray, rows: NDArray, weights: NDArray, sign: int = 1) -> None:
        """Add rows to a Gram matrix or, with a `sign` of -1, take them out."""
        syrk = get_blas_funcs("syrk", dtype=gram.dtype)
        for start in range(0, len(rows), CHUNK_ROWS):
            some = rows[start : start + CHUNK_ROWS]
            joined = np.empty((len(some), len(gram)), gram.dtype)
            for block, span in zip(self.blocks, self.spans, strict=True):
                joined[:, span] = block[some]
            joined[:, -2], joined[:, -1] = 1, self.y[some]
            joined *= np.sqrt(weights[some, None], dtype=gram.dtype)
            syrk(sign, joined.T, beta=1, c=gram, lower=True, overwrite_c=True)

    def predict(self, w: NDArray) -> NDArray:
        pairs = zip(self.blocks, self.spans, strict=True)
        return sum((block @ w[span] for block, span in pairs), w[-1])


def sweep(
    x: Floats, targets: Floats, weights: Floats, costs: Sequence[float], *, hinge: bool = True
) -> Floats:
    """Coefficients as costs x (features + intercept) x targets, for rising costs.

    `targets` has a column of -1 and 1 for each classifier, and `weights` the same shape. Without
    `hinge`, targets are any numbers and this is ridge regression.
    """
    pairs = list(zip(targets.T, weights.T, strict=True))
    if not hinge and x.shape[1] >= len(x):
        return np.stack([_dual_ridge(x, *pair, costs) for pair in pairs], axis=-1)
    if is_wide(x):
        basis, triangle = qr(x.T, mode="economic", check_finite=False)
        narrow = sweep(triangle.T, targets, weights, costs)
        return np.concatenate([basis @ narrow[:, :-1], narrow[:, -1:]], axis=1)
    paths = []
    for y, weight in pairs:
        samples = Samples([x], y)
        gram = samples.gram(np.arange(len(x)), weight)
        paths.append([w for w, _ in path(samples, weight, gram, costs, hinge=hinge)])
    return np.stack(paths, axis=-1)


def is_wide(x: NDArray) -> bool:
    """Whether it is quicker to work in the span of the samples, where the solution lies."""
    return x.shape[1] > 2 * len(x)


def apply(x: Floats, coefficients: Floats) -> Floats:
    """Decision values, for one cost's coefficients or for a whole sweep's."""
    return x @ coefficients[..., :-1, :] + coefficients[..., -1:, :]


def path(
    samples: Samples, weights: NDArray, gram: NDArray, costs: Sequence[float], *, hinge: bool
) -> Iterator[tuple[NDArray, NDArray]]:
    """For each cost, the coefficients and every sample's decision value.

    A sample of weight 0 is scored and not learned from. `gram` is overwritten.
    """
    y, inside = samples.y, weights > 0
    w, scores, learned = np.zeros(len(gram) - 1, y.dtype), np.zeros(len(y), y.dtype), inside
    for cost in costs:
        for _ in range(MOST_STEPS):
            goal = _ridge(gram, cost)
            goal_scores = samples.predict(goal)
            if not hinge or (inside == learned & (y * goal_scores < 1)).all():
                w, scores = goal, goal_scores
                break
            share = _step(w, goal, 1 - y * scores, 1 - y * goal_scores, cost * weights)
            if not share:  # the optimum, as nearly as this precision can tell
                break
            w, scores = w + share * (goal - w), scores + share * (goal_scores - scores)
            before, inside = inside, learned & (y * scores < 1)
            samples.add_to(gram, np.flatnonzero(inside & ~before), weights)
            samples.add_to(gram, np.flatnonzero(before & ~inside), weights, -1)
        yield w, scores


def _ridge(gram: NDArray, cost: float) -> NDArray:
    system = gram[:-1, :-1].copy(order="F")
    system.T.flat[:: len(system) + 1] += 0.5 / cost
    posv = get_lapack_funcs("posv", dtype=gram.dtype)
    return posv(system, gram[-1, :-1], lower=True, overwrite_a=True)[1]


def _dual_ridge(x: Floats, y: Floats, weight: Floats, costs: Sequence[float]) -> Floats:
    """Ridge regression by its system of one equation for each sample, for when those are few."""
    root = np.sqrt(weight)
    kernel, identity = (x @ x.T + 1) * root * root[:, None], np.eye(len(x))
    posv = get_lapack_funcs("posv", dtype=kernel.dtype)
    duals = np.array([posv(kernel + 0.5 / cost * identity, y * root)[1] for cost in costs]) * root
    return np.column_stack([duals @ x, duals.sum(axis=1)])


def _step(w: NDArray, goal: NDArray, slack: NDArray, goal_slack: NDArray, costs: Floats) -> float:
    """The largest of 1, 1/2, 1/4 ... of the way to the goal that does not raise the objective."""

    def objective(share: float) -> float:
        at, loss = w + share * (goal - w), np.maximum(slack + share * (goal_slack - slack), 0)
        return float(at @ at / 2 + costs @ loss**2)

    now = objective(0) * (1 + 16 * float(np.finfo(w.dtype).eps) + 1e-12)
    return next((0.5**halvings for halvings in range(30) if objective(0.5**halvings) <= now), 0.0)
