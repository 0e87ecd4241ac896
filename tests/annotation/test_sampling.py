"""How each post came to be reviewed."""

import json

import pytest

from sarcdemo.annotation import consensus, flags, queue
from sarcdemo.annotation.enqueue import enqueue_file
from sarcdemo.annotation.exporting import export
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.storage.annotations import log
from sarcdemo.storage.dataset import examples_by_sampling
from tests.support.annotating import ANA, BEN, LEAD, NO, YES, enqueue, label_alone, review, verdict


def sampled():
    return {each.post.text: way for way, group in examples_by_sampling().items() for each in group}


def import_records(path, *records):
    path.write_text("\n".join(json.dumps({"label": YES, "annotator": "r1"} | each) for each in records))
    import_file(path)


def mixed_study():
    label_alone()
    enqueue("In its turn", "Flagged in the file")
    queue.enqueue([(Post("A benchmark's error"), [verdict(0.5)])], "semeval")
    flags.flag(Post("Flagged in the file"), YES, [verdict(0.1)], annotator=ANA)
    assert review(BEN, YES, YES, NO) == ["A benchmark's error", "Flagged in the file", "In its turn"]
    enqueue("Picked by the lead", "Never reached")
    flags.flag(Post("In its turn"), NO, annotator=ANA)
    consensus.settle(Post("Picked by the lead").key, NO, LEAD)
    return {
        "In its turn": "random",
        "Flagged in the file": "flag",
        "A benchmark's error": "score",
        "Picked by the lead": "other",
    }


def test_records_that_were_flags_by_default_can_be_imported_again_as_reviews(tmp_path):
    label_alone()
    import_records(tmp_path / "plain.jsonl", {"text": "Plain"})
    import_records(tmp_path / "flags.jsonl", {"text": "Flagged", "source": "flag"})
    assert sampled() == {"Plain": "flag", "Flagged": "flag"}
    import_records(tmp_path / "again.jsonl", *({"text": text, "source": "review"} for text in ("Plain", "Flagged")))
    assert sampled() == {"Plain": "random", "Flagged": "flag"}


def test_a_part_of_a_sorted_file_is_a_sample_of_all_of_it():
    label_alone()
    enqueue(*(f"{month} post {number}" for month in ("June", "July") for number in range(100)))
    assert 12 < sum(text.startswith("June") for text in review(ANA, *[YES] * 40)) < 28


@pytest.mark.parametrize("only_consensus", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_the_sampling_survives_export_and_import(suffix, only_consensus, tmp_path, monkeypatch):
    expected = mixed_study()
    assert sampled() == expected
    export(path := tmp_path / f"out.{suffix}", only_consensus=only_consensus)
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    import_file(path)
    label_alone()
    assert sampled() == expected


def test_the_sampling_survives_a_restore(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    expected = mixed_study()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    assert sampled() == expected


def test_a_ranked_file_is_random_only_once_it_is_reviewed_nearly_whole(tmp_path):
    label_alone()
    rows = [f"Post {number},{NO},0.0{number}" for number in range(10)]
    (path := tmp_path / "labelled.csv").write_text("\n".join(["text,sarcasm_label,sarcasm_score", *rows]))
    enqueue_file(path)
    review(ANA, *[YES] * 8)
    assert set(sampled().values()) == {"score"}
    review(ANA, NO)
    assert set(sampled().values()) == {"random"}


def test_imported_reviews_are_random_unless_they_say_otherwise(tmp_path):
    label_alone()
    import_records(
        tmp_path / "records.jsonl",
        {"text": "A review", "source": "review"},
        {"text": "Found by a word", "source": "review", "sampling": "keyword"},
        {"text": "A flag", "source": "flag"},
        {"text": "A flag", "source": "review", "annotator": "r2"},
    )
    assert sampled() == {"A review": "random", "Found by a word": "other", "A flag": "flag"}


def test_erasing_the_person_who_flagged_a_post_does_not_make_it_random():
    label_alone()
    flags.flag(Post("Flagged"), YES, annotator=ANA)
    review(BEN, YES)
    log.erase(annotator_id=ANA.id)
    assert sampled() == {"Flagged": "flag"}
