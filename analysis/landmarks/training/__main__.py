"""Train the `robust` detector on phone-aligned speech, and write its weights.

Give only speech whose licence allows any use, and credit it in docs/landmarks.md.
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from analysis.landmarks.robust import WEIGHTS
from analysis.landmarks.training import examples, network

SEED, PASSES, UPDATES = 0, 50, 5000


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m analysis.landmarks.training", description=__doc__
    )
    parser.add_argument("folders", nargs="+", type=Path, help="of NAME.flac and NAME.tsv")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    utterances = examples.read(
        [p for folder in args.folders for p in sorted(folder.glob("*.flac"))]
    )
    passes = [examples.one_pass(utterances, [SEED, n]) for n in trange(PASSES, disable=None)]
    arrays = network.train(np.hstack(passes), updates=UPDATES, seed=SEED).arrays()
    np.savez_compressed(
        args.out, allow_pickle=False, **{k: v.astype("f2") for k, v in arrays.items()}
    )


if __name__ == "__main__":
    with threadpool_limits(1):  # sums then fall in one order, and the seed gives one result
        main()
