"""Whether two systems really differ."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from sarcdemo.evaluation.results import Comparison


def compare_all(dataset: str, right: Mapping[str, np.ndarray]) -> list[Comparison]:
    """Exact McNemar's test for each pair, given the rows that each system got right. The pairs are Holm's family."""
    pairs = list(combinations(right, 2))
    if not pairs:
        return []
    from statsmodels.stats.contingency_tables import mcnemar
    from statsmodels.stats.multitest import multipletests

    counts = [(int((right[a] & ~right[b]).sum()), int((right[b] & ~right[a]).sum())) for a, b in pairs]
    exact = [float(mcnemar([[0, only_a], [only_b, 0]], exact=True).pvalue) for only_a, only_b in counts]
    corrected = multipletests(exact, method="holm")[1]
    return [
        Comparison(dataset=dataset, first=a, second=b, only_first_right=x, only_second_right=y, p=p, p_holm=p_holm)
        for (a, b), (x, y), p, p_holm in zip(pairs, counts, exact, corrected, strict=True)
    ]
