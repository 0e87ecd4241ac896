import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.errors import SarcdemoError
from sarcdemo.training.calibration import calibrate
from sarcdemo.training.loop import Rows, bucketed, fit
from sarcdemo.training.recipe import Schedule

FEATURES = torch.linspace(-1, 1, 32)


class Line(torch.nn.Module):
    def __init__(self, memory=32):
        super().__init__()
        self.slope, self.memory = torch.nn.Parameter(torch.zeros(1)), memory

    def forward(self, features):
        if len(features) > self.memory:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return features * self.slope


def rows(sign=1, features=FEATURES):
    return Rows((sign * FEATURES > 0).float().tolist(), [1] * 32, lambda batch: {"features": features[list(batch)]})


@given(st.lists(st.integers(1, 50), min_size=1, max_size=300), st.integers(1, 8))
def test_batches_hold_every_row_once(lengths, size):
    batches = bucketed(lengths, size, random.Random(0))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in batches) <= 1


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    stopped, first = Line(), Line()
    history = fit(stopped, lambda _: rows(), rows(-1), Schedule(learning_rate=0.1), tmp_path / "a")
    fit(first, lambda _: rows(), rows(-1), Schedule(learning_rate=0.1, epochs=1), tmp_path / "b")
    assert (len(history["validation"]), history["best_epoch"]) == (4, 1)
    assert stopped.slope.item() == first.slope.item() > 0


def test_a_batch_that_does_not_fit_is_split_to_the_same_result(tmp_path):
    roomy, tight = Line(), Line(memory=5)
    for name, model in (("a", roomy), ("b", tight)):
        fit(model, lambda _: rows(), rows(), Schedule(learning_rate=0.1, epochs=2), tmp_path / name)
    assert tight.slope.item() == pytest.approx(roomy.slope.item(), abs=1e-5)


def test_long_rows_are_split_before_memory_runs_out(tmp_path):
    whole, split, sizes = Line(), Line(), set()
    split.register_forward_pre_hook(lambda _, __, given: sizes.add(len(given["features"])), with_kwargs=True)
    long_rows, schedule = replace(rows(), lengths=[512] * 32), Schedule(learning_rate=0.1, epochs=2)
    fit(whole, lambda _: rows(), rows(), schedule, tmp_path / "a")
    fit(split, lambda _: long_rows, long_rows, schedule, tmp_path / "b")
    assert max(sizes) == 4 and split.slope.item() == pytest.approx(whole.slope.item(), abs=1e-5)


def test_a_loss_that_is_no_number_stops_the_run(tmp_path):
    with pytest.raises(SarcdemoError, match="Lower the learning rate"):
        fit(Line(), lambda _: rows(features=FEATURES / 0), rows(), Schedule(), tmp_path / "a")


def test_calibration_undoes_overconfidence_and_needs_enough_rows():
    chance = random.Random(0)
    logits = [chance.gauss(0, 2) for _ in range(3000)]
    targets = [float(chance.random() < torch.tensor(logit).sigmoid()) for logit in logits]
    fitted = calibrate([4 * logit + 2 for logit in logits], targets, ["a"] * 3000)
    assert (fitted.scale, fitted.shift) == pytest.approx((0.25, -0.5), rel=0.25)
    assert calibrate(logits[:20], targets[:20], ["a"] * 20) is None
