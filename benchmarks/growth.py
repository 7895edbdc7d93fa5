"""Time and peak memory of i-vector training at 256 components and rank 600, by hours of speech.

Run `python -m benchmarks.growth HOURS` once for each size. Recordings last 10 s.
"""

import resource
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.systems.afshan import IVectors

FRAMES = 1000


@dataclass(frozen=True)
class MadeUp:
    """Stands in for stored frames: they exist only while they are read."""

    seed: int

    def __len__(self) -> int:
        return FRAMES

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        return rng.standard_normal((FRAMES, 39), np.float32) + np.float32(rng.normal(0, 0.3, 39))


if __name__ == "__main__":
    hours, start = float(sys.argv[1]), time.process_time()
    with threadpool_limits(1):
        model = IVectors().fit([MadeUp(seed) for seed in range(round(hours * 360))])
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    sizes = model.subspace_.basis_.shape
    sys.stdout.write(
        f"{hours:g} h, {sizes}: {time.process_time() - start:.0f} s, {peak_gb:.2f} GB\n"
    )
