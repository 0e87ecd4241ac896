"""Paired tests of whether two systems really differ. Holm's correction covers the pairs on one dataset."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from sarcdemo.evaluation.metrics import Answers, f1_macro
from sarcdemo.evaluation.results import Comparison, Difference

MIN_RESAMPLES = 10_000
RESAMPLES_A_PAIR = 100  # Holm multiplies the smallest possible p by the number of pairs


def holm(p_values: Sequence[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist() if p_values else []


def differences(dataset: str, systems: Mapping[str, Sequence[Answers]]) -> list[Difference]:
    """Test each pair's difference in macro F1, as the tables show it: the mean over each system's seeds."""
    pairs = list(combinations(systems, 2))
    resamples = max(MIN_RESAMPLES, RESAMPLES_A_PAIR * len(pairs))
    tests = [_test(systems[first], systems[second], resamples) for first, second in pairs]
    return [
        Difference(dataset=dataset, first=first, second=second, f1_macro=gap, interval=interval, p=p, p_holm=p_holm)
        for (first, second), (gap, interval, p), p_holm in zip(pairs, tests, holm([p for *_, p in tests]), strict=True)
    ]


def _test(
    first: Sequence[Answers], second: Sequence[Answers], resamples: int
) -> tuple[float, tuple[float, float], float]:
    """Give the difference, its paired bootstrap interval, and a paired permutation test's two-sided p."""
    seeds = math.lcm(len(first), len(second))
    runs = [system[seed % len(system)] for system in (first, second) for seed in range(seeds)]
    # Rows with the same truth and answers are interchangeable, so resampling draws counts and not rows.
    kinds, counts = np.unique([2 * run.truth + run.said for run in runs], axis=1, return_counts=True)
    ours, theirs = np.eye(4)[kinds].reshape(2, seeds, len(counts), 4)

    def gap(kept: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        return (f1_macro(kept @ ours + swapped @ theirs) - f1_macro(kept @ theirs + swapped @ ours)).mean(axis=0)

    random = np.random.default_rng(0)
    observed = float(gap(counts[None], 0 * counts[None])[0])
    drawn = random.multinomial(counts.sum(), counts / counts.sum(), MIN_RESAMPLES)
    low, high = np.percentile(gap(drawn, 0 * drawn), [2.5, 97.5])
    swapped = random.binomial(counts, 0.5, (resamples, len(counts)))
    as_far = np.count_nonzero(np.abs(gap(counts - swapped, swapped)) >= abs(observed) - 1e-12)
    return observed, (float(low), float(high)), (as_far + 1) / (resamples + 1)


def mcnemar_tests(dataset: str, right: Mapping[str, np.ndarray]) -> list[Comparison]:
    """Test each pair's accuracy by McNemar's exact test, given the rows that each system got right."""
    from statsmodels.stats.contingency_tables import mcnemar

    pairs = list(combinations(right, 2))
    counts = [(int((right[a] & ~right[b]).sum()), int((right[b] & ~right[a]).sum())) for a, b in pairs]
    exact = [float(mcnemar([[0, only_a], [only_b, 0]], exact=True).pvalue) for only_a, only_b in counts]
    return [
        Comparison(dataset=dataset, first=a, second=b, only_first_right=x, only_second_right=y, p=p, p_holm=p_holm)
        for (a, b), (x, y), p, p_holm in zip(pairs, counts, exact, holm(exact), strict=True)
    ]
