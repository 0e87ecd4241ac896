"""Adapting to a labelled file, and the share of a file whose detector learnt from its review."""

import csv
from pathlib import Path

import pytest

from sarcdemo import jobs
from sarcdemo.core import SARCASTIC, Post
from sarcdemo.data.posts import Columns
from sarcdemo.labelling import adapt, review
from sarcdemo.labelling.learnt import LEARNT
from sarcdemo.labelling.tally import Summary, Tally
from sarcdemo.runtime import checkpoint
from tests.support.reviewing import new_kind
from tests.support.tiny_models import write_labelled

ROWS = new_kind(400, seed=1)  # the sample is drawn with the seed 0


def adaptation(cli, tmp_path, detector, reviewed):
    write_labelled(tmp_path / "posts.csv", [(row.post.text, "") for row in ROWS])
    assert cli("label", "posts.csv", "-o", "out.csv", "-d", detector).status == 0
    job = jobs.history()[0]
    summary = Summary.model_validate(job.result)
    answers = [ROWS[drawn.row - 1].label for drawn in summary.sample[:reviewed]]
    return adapt.Adaptation(label=job.request, summary=summary, answers=answers)


def test_the_file_is_labelled_again_and_its_review_is_judged_by_held_out_scores(cli, tmp_path, tiny_checkpoint):
    asked = adaptation(cli, tmp_path, tiny_checkpoint, 120)
    lines, ready = adapt.plan(asked)
    assert ready and "120 reviewed posts" in lines[0] and "under a minute to learn" in lines[-1]
    result = jobs.run_here("adapt", asked.model_dump(mode="json"), "Adapt")
    after = Summary.model_validate(result["summary"])
    assert after.sample_key == asked.summary.sample_key

    with Path(after.output).open(newline="", encoding="utf-8-sig") as file:
        written = list(csv.DictReader(file))
    assert sum(row["sarcasm_label"] == truth.label for row, truth in zip(written, ROWS, strict=True)) > 360
    assert sum(LEARNT in row["sarcasm_note"] for row in written) == 120
    held_out = checkpoint.read(checkpoint.folders()["toy-adapted"]).held_out_scores()
    expected = [held_out[checkpoint.text_hash(ROWS[drawn.row - 1].post.text)] for drawn in after.sample[:120]]
    assert [drawn.signal for drawn in after.sample[:120]] == pytest.approx(expected, abs=1e-4)
    assert expected != pytest.approx(
        [float(written[each.row - 1]["sarcasm_score"]) for each in after.sample[:120]], 1e-3
    )

    share = review.share_of(after, asked.answers)
    assert share == review.share_of(review.summarise(review.read_labelled(after.output)), asked.answers)
    assert share.low < sum(row.label == SARCASTIC for row in ROWS) / len(ROWS) < share.high


def test_a_detector_that_cannot_learn_is_the_rival_of_one_that_can(cli, tmp_path, tiny_checkpoint, monkeypatch):
    monkeypatch.setattr(adapt, "STAND_IN", str(tiny_checkpoint))
    asked = adaptation(cli, tmp_path, "baseline/never", 30)
    assert "baseline/never cannot learn" in adapt.plan(asked)[0][0]
    result = jobs.run_here("adapt", asked.model_dump(mode="json"), "Adapt")
    assert result["comparison"]["old"] == "baseline/never"
    assert result["comparison"]["old_f1_macro"] < 0.45
    assert "summary" not in result  # thirty posts show nothing, so the file stays as it was


def test_scores_that_were_fitted_to_the_review_do_not_narrow_the_interval():
    def share(note):
        tally = Tally()
        for number in range(500):
            tally.add(Post(f"Post {number}"), SARCASTIC, number % 2, "ok", note)
        summary = tally.summary("out.csv", [], Columns("text"))
        answers = ["non-sarcastic" if drawn.row % 2 else SARCASTIC for drawn in summary.sample[:101]]
        return review.share_of(summary, answers), answers.count(SARCASTIC) / 101

    (trusted, _), (plain, sample_share) = share(""), share(LEARNT)
    assert plain.estimate == sample_share != pytest.approx(trusted.estimate)
    assert plain.high - plain.low > 2 * (trusted.high - trusted.low)
