import random
from statistics import fmean

import pytest

from sarcdemo.errors import InputError
from sarcdemo.labelling.share import corrected_share

POSTS = 20_000
SIGNALS = {
    "calls a third sarcastic": lambda truth, draw: float(draw.random() < (0.7 if truth else 0.25)),
    "good scores": lambda truth, draw: draw.betavariate(*((5, 2) if truth else (1, 6))),
    "almost perfect": lambda truth, draw: float(truth and draw.random() < 0.95),
    "noise": lambda truth, draw: draw.random(),
    "almost never says sarcastic": lambda truth, draw: float(truth and draw.random() < 0.05),
}


def simulate(signal, prevalence=0.14, samples=1000):
    draw = random.Random(0)
    truths = [position < POSTS * prevalence for position in range(POSTS)]
    signals = [signal(truth, draw) for truth in truths]
    mean = fmean(signals)
    drawn = (draw.sample(range(POSTS), 200) for _ in range(samples))
    return [corrected_share([truths[at] for at in each], [signals[at] for at in each], mean, POSTS) for each in drawn]


@pytest.mark.parametrize("detector", SIGNALS)
def test_the_interval_holds_the_true_share(detector):
    shares = simulate(SIGNALS[detector])
    assert fmean(share.low <= 0.14 <= share.high for share in shares) >= 0.93
    assert fmean(share.estimate for share in shares) == pytest.approx(0.14, abs=0.005)


def test_a_good_detector_narrows_the_interval_and_a_useless_one_costs_little():
    good, useless, none = (
        fmean(share.high - share.low for share in simulate(signal, samples=100))
        for signal in (SIGNALS["good scores"], SIGNALS["noise"], lambda truth, draw: 1.0)
    )
    assert good < 0.75 * none
    assert useless < 1.05 * none


def test_with_no_signal_it_is_wilsons_interval():
    share = corrected_share([True] * 28 + [False] * 172, [1.0] * 200, 1.0, 10**6)
    assert (share.estimate, share.low, share.high) == pytest.approx((0.14, 0.0987, 0.1949), abs=1e-4)


def test_a_sample_with_no_sarcasm_does_not_prove_that_there_is_none():
    share = corrected_share([False] * 200, [at / 200 for at in range(200)], 0.5, 10**6)
    assert (share.estimate, share.high) == pytest.approx((0, 0.0188), abs=1e-4)


def test_undecided_posts_widen_the_interval_both_ways():
    decided = corrected_share([True] * 30 + [False] * 170, [0.5] * 200, 0.5, 10**6)
    share = corrected_share([True] * 20 + [None] * 20 + [False] * 160, [0.5] * 200, 0.5, 10**6)
    assert share.low < decided.low and share.high > decided.high
    assert "20 undecided" in share.line()


def test_a_file_reviewed_whole_has_its_exact_share_and_too_few_answers_give_none():
    share = corrected_share([True, False, False, False], [0.9, 0.8, 0.1, 0.1], 0.475, 4)
    assert (share.low, share.estimate, share.high) == (0.25, 0.25, 0.25)
    with pytest.raises(InputError, match="at least 30"):
        corrected_share([True] * 29, [0.5] * 29, 0.5, 1000)
