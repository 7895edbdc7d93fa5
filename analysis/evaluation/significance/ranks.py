"""Rank tests of many features at once. Values are people x features, with NaN where missing.

Each gives the p of scipy's default method, and an effect with its 95% interval. Near an effect of 1
a small sample understates its variance, so that is never taken as less than the null's share.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from analysis.arrays import Floats

Z = stats.norm.ppf(0.975)


class Tested(NamedTuple):
    effect: Floats
    low: Floats
    high: Floats
    p: Floats


def mann_whitney(values: Floats, labels: Floats) -> Tested:
    """Cliff's delta, above 0 where label 1 is higher, with DeLong's variance."""
    upper, lower = values[labels == 1], values[labels == 0]
    n1, n0, ranks = known(upper), known(lower), _ranks(values)
    above = 2 * (ranks[labels == 1] - _ranks(upper)) / n0 - 1
    below = 2 * (ranks[labels == 0] - _ranks(lower)) / n1 - 1
    delta, n = np.nanmean(above, axis=0), n1 + n0
    spread = np.sqrt(n1 * n0 / n * _variance(ranks))
    p = (2 * stats.norm.sf((abs(delta) * n1 * n0 / 2 - 0.5) / spread)).clip(max=1)
    for k in np.flatnonzero(np.minimum(n1, n0) <= 8):
        p[k] = stats.mannwhitneyu(upper[:, k], lower[:, k], nan_policy="omit").pvalue
    variance = _variance(above) / n1 + _variance(below) / n0
    variance = np.maximum(variance, (1 - delta**2) * (2 * spread / (n1 * n0)) ** 2)
    return Tested(delta, *_cliff(delta, variance, np.minimum(n1, n0)), p)


def kruskal_wallis(values: Floats, labels: Floats) -> Tested:
    """Eta squared of the ranks, with an interval from the noncentral chi-squared distribution."""
    n, ranks = known(values), _ranks(values)
    bands = [ranks[labels == band] - (n + 1) / 2 for band in np.unique(labels)]
    between = sum(np.nansum(band, axis=0) ** 2 / known(band).clip(min=1) for band in bands)
    h, freedom = between / _variance(ranks), sum(known(band) > 0 for band in bands) - 1
    p = stats.chi2.sf(h, freedom)
    bounds = (np.where(1 - p > q, special.chndtrinc(h, freedom, q), 0) for q in (0.975, 0.025))
    effect, low, high = ((each / (n - freedom - 1)).clip(0, 1) for each in (h - freedom, *bounds))
    return Tested(effect, low, high, p)


def wilcoxon(differences: Floats) -> Tested:
    """The matched-pairs rank-biserial correlation. Differences of zero are left out."""
    changes = np.where(differences == 0, np.nan, differences)
    n, ranks, pairs = known(changes), _ranks(abs(changes)), known(differences)
    signed, squares = np.nansum(np.sign(changes) * ranks, axis=0), np.nansum(ranks**2, axis=0)
    p = 2 * stats.norm.sf(abs(signed) / np.sqrt(squares))
    untied = squares == pairs * (pairs + 1) * (2 * pairs + 1) // 6
    for k in np.flatnonzero((pairs <= 13) | (untied & (pairs <= 50))):
        doubled = np.sort(2 * ranks[:, k])[: n[k]].astype(int)
        smaller = round(doubled.sum() / 2 - abs(signed[k]))
        p[k] = min(1, 2 * _signed_rank_cdf(tuple(doubled))[smaller])
    # The effect is a U-statistic: the mean sign of the sum of two people's changes.
    outweighed = _ranks(np.vstack([changes, -changes]))[: len(changes)] - _ranks(changes)
    total = n * (n + 1) / 2
    effect, variance = signed / total, 4 * _variance(2 * outweighed / n) / n
    variance = np.maximum(variance, (1 - effect**2) * squares / total**2)
    return Tested(effect, *_cliff(effect, variance, n), p)


def spearman(values: Floats, scores: Floats) -> Tested:
    """Rho, with the interval of Bonett and Wright (2000)."""
    n = known(values)
    beside = np.where(np.isnan(values), np.nan, scores[:, None])
    x, y = (_ranks(each) - (n + 1) / 2 for each in (values, beside))
    rho = (np.nansum(x * y, axis=0) / (n - 1) / np.sqrt(_variance(x) * _variance(y))).clip(-1, 1)
    with np.errstate(divide="ignore"):
        t, centre = rho * np.sqrt((n - 2) / (1 - rho**2)), np.arctanh(rho)
    reach = Z * np.sqrt((1 + rho**2 / 2) / (n - 3))
    low, high = np.tanh(centre - reach), np.tanh(centre + reach)
    return Tested(rho, low, high, 2 * stats.t.sf(abs(t), n - 2))


def known(values: Floats) -> np.ndarray:
    """How many values each feature has."""
    return (~np.isnan(values)).sum(axis=0)


def _ranks(values: Floats) -> Floats:
    return stats.rankdata(values, axis=0, nan_policy="omit")


def _variance(values: Floats) -> Floats:
    return np.nanvar(values, axis=0, ddof=1)


def _cliff(effect: Floats, variance: Floats, people: Floats) -> tuple[Floats, Floats]:
    """Cliff's asymmetric interval: Wilson's, at the sample size that has this variance.

    Groups that do not overlap show no variance, so there the size is that of the smaller.
    """
    room = (1 - effect**2).clip(min=0)
    size = np.divide(room, variance, out=people.astype(float), where=variance > 1e-12)
    reach = Z * np.sqrt(room * size + Z**2)
    low, high = ((effect * size + side * reach) / (size + Z**2) for side in (-1, 1))
    return low.clip(-1, effect), high.clip(effect, 1)


@lru_cache(maxsize=256)
def _signed_rank_cdf(ranks: tuple[int, ...]) -> Floats:
    """The distribution of the sum of these ranks, each counted on the toss of a coin."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return chances.cumsum()
