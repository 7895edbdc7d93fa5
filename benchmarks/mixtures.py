"""Mixtures beside scikit-learn's, and i-vectors beside Kaldi's, at the sizes of Afshan et al."""

import shutil
import warnings
from functools import cache, partial

import numpy as np
from sklearn.mixture import GaussianMixture

from analysis.models.mixtures import Mixture
from analysis.models.subspaces import Subspace
from benchmarks.harness import Comparison, NoPeer, Work, command, comparison, scratch

COMPONENTS, WIDTH, RANK, UTTERANCES = 256, 39, 600, 256


@comparison
def gmm_step() -> Comparison:
    """200,000 frames. scikit-learn's step is the difference between two iterations and one."""
    frames = np.random.default_rng(0).normal(size=(200_000, WIDTH)).astype(np.float32)
    ours = Mixture(
        np.full(COMPONENTS, 1 / COMPONENTS), frames[:COMPONENTS], np.ones((COMPONENTS, WIDTH))
    )
    theirs = GaussianMixture(
        COMPONENTS, covariance_type="diag", init_params="random_from_data", tol=0
    )

    def iterate(times: int) -> None:
        with warnings.catch_warnings(action="ignore"):
            theirs.set_params(max_iter=times, random_state=0).fit(frames)

    steps = partial(ours.refined, frames, 1), partial(iterate, 2)
    return Comparison(
        *steps, "scikit-learn, float32", 2, repeats=2, their_start=partial(iterate, 1)
    )


@comparison
def ivector_e_step() -> Comparison:
    return _beside_kaldi(
        Subspace.expect, ["ivector-extractor-acc-stats", "--update-variances=false"], "", target=5
    )


@comparison
def ivector_extraction() -> Comparison:
    return _beside_kaldi(
        Subspace.transform, ["ivector-extract", "--compute-objf-change=false"], "ark:", target=8
    )


def _beside_kaldi(method: Work, program: list[str], form: str, *, target: float) -> Comparison:
    """Kaldi's time for one utterance, which is mostly loading its model, is taken off."""
    if not shutil.which(program[0]):
        raise NoPeer("put conda-forge's kaldi=*=cpu* on PATH")
    rng, folder, ours = np.random.default_rng(0), scratch(), Subspace(RANK)
    ours.basis_ = rng.normal(0, 0.05, (COMPONENTS, WIDTH, RANK)).astype(np.float32)
    counts = np.ones((UTTERANCES, COMPONENTS), np.float32)
    sums = rng.normal(size=(UTTERANCES, COMPONENTS * WIDTH)).astype(np.float32)
    _write_kaldi_inputs()

    def theirs(features: str) -> None:
        files = folder / "extractor", f"ark:{folder / features}", f"ark:{folder / 'posteriors'}"
        command(*program[1:], *files, f"{form}/dev/null", program=program[0])

    work = partial(method, ours, counts, sums), partial(theirs, "all")
    return Comparison(*work, "Kaldi", target, repeats=1, their_start=partial(theirs, "one"))


@cache
def _write_kaldi_inputs() -> None:
    """Each utterance has one frame for each component."""
    rng, folder = np.random.default_rng(0), scratch()
    names = [f"u{n:04}" for n in range(UTTERANCES + 1)]
    rows = (
        "\n".join(" ".join(map(str, row)) for row in rng.integers(-9, 9, (COMPONENTS, WIDTH)))
        for _ in names
    )
    texts = [f"{name} [\n{matrix} ]\n" for name, matrix in zip(names, rows, strict=True)]
    (folder / "text").write_text("".join(texts))
    (folder / "one").write_text(texts[0])
    each = " ".join(f"[ {component} 1 ]" for component in range(COMPONENTS))
    (folder / "posteriors").write_text("".join(f"{name} {each}\n" for name in names))
    command(f"ark:{folder / 'text'}", f"ark:{folder / 'all'}", program="copy-feats")
    sizes = f"--num-gauss={COMPONENTS}", "--num-iters=2", "--min-gaussian-weight=0"
    command(
        *sizes, f"ark:{folder / 'all'}", folder / "diagonal", program="gmm-global-init-from-feats"
    )
    command(folder / "diagonal", folder / "full", program="gmm-global-to-fgmm")
    options = f"--ivector-dim={RANK}", "--use-weights=false"
    command(*options, folder / "full", folder / "extractor", program="ivector-extractor-init")
