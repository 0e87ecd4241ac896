from collections import Counter
from pathlib import Path

import pytest

from sarcdemo.core import LABELS, Example, Post, label_of
from sarcdemo.data import catalog, tables
from sarcdemo.data.datasets import benchmarks, builtin_sets, labelled, sampling
from sarcdemo.data.datasets.duplicates import leak_free
from sarcdemo.errors import InputError


def examples(count, every=4):
    return [Example(Post(f"post {number}"), label_of(number % every == 0)) for number in range(count)]


def texts(split):
    return [example.post.text for example in split]


def test_test_rows_and_repeats_are_kept_out_of_training():
    test = [Example(Post(text), "sarcastic") for text in ("POST 1 !", "post 2 #Sarcasm", "post 2")]
    dataset = leak_free("mine", examples(202) * 2, None, test)
    assert (len(dataset.train), len(dataset.validation), list(dataset.test)) == (180, 20, test)
    assert len({*texts(dataset.train), *texts(dataset.validation), "post 1", "post 2"}) == 202
    assert Counter(example.label for example in dataset.validation) == {"sarcastic": 5, "non-sarcastic": 15}
    assert set(leak_free("mine", examples(202)[::-1], None, test).validation) == set(dataset.validation)


def test_samples_are_stratified_nested_and_pinned():
    rows = examples(1000, every=10)
    small, large = (sampling.stratified(rows, size, seed=1) for size in (50, 200))
    assert [sum(row.label == "sarcastic" for row in sample) for sample in (small, large)] == [5, 20]
    assert set(small) < set(large) and small != sampling.stratified(rows, 50, seed=2)
    assert {row.label for row in sampling.stratified(rows, 2)} == {"sarcastic", "non-sarcastic"}
    assert sampling.stratified(rows, 5000) == rows
    assert sampling.shuffled_positions(6, seed=0) == [3, 5, 2, 4, 1, 0]
    with pytest.raises(InputError, match="1 or more"):
        sampling.stratified(rows, 0)


def test_the_built_in_sets_need_no_download():
    starter, pairs = catalog.load("starter"), catalog.load("pairs")
    assert len(starter.train) + len(starter.validation) + len(starter.test) >= 300
    assert all(example.reasoning for example in starter.train)
    groups = {row["text"]: row["group"] for row in builtin_sets._records("pairs")}
    assert {groups[text] for text in texts(pairs.train)}.isdisjoint(groups[text] for text in texts(pairs.validation))
    assert pairs.validation and not pairs.test


def test_replies_keep_twins_together_and_share_no_post_with_starters_test():
    replies = catalog.load("replies")
    for split in (replies.train, replies.validation):
        assert abs(sum(row.label == "sarcastic" for row in split) / len(split) - 0.5) < 0.01
    assert not replies.test and set(texts(replies.train)).isdisjoint(texts(catalog.load("starter").test))


@pytest.mark.parametrize("name", ["context-pairs", "more-context-pairs"])
def test_neither_a_reply_nor_its_context_alone_tells_a_pairs_label(name):
    pairs = catalog.load(name)
    for split in (pairs.train, pairs.validation):
        for part in (lambda post: post.text, lambda post: post.context):
            sarcastic, sincere = (Counter(part(row.post) for row in split if row.label == label) for label in LABELS)
            assert sarcastic == sincere
    assert len({*texts(pairs.train), *texts(pairs.validation)}) >= 2000
    assert {row.post for row in pairs.train}.isdisjoint(row.post for row in pairs.validation)


def test_the_two_sets_of_pairs_share_no_reply():
    first, more = (catalog.load(name) for name in ("context-pairs", "more-context-pairs"))
    assert set(texts((*first.train, *first.validation))).isdisjoint(texts((*more.train, *more.validation)))


def test_there_are_enough_plain_exchanges():
    plain = catalog.load("plain-exchanges")
    assert len(plain.train) + len(plain.validation) >= 2000


@pytest.mark.parametrize(
    ("name", "column", "sarcastic", "sincere"),
    [("product-reviews", "text", 190, 250), ("spoken-replies", "reply", 360, 540)],
)
def test_reviews_and_spoken_replies_hold_out_whole_topics(name, column, sarcastic, sincere):
    dataset, records = catalog.load(name), builtin_sets._records(name)
    labels = Counter(row.label for row in (*dataset.train, *dataset.validation))
    assert labels == Counter(row["label"] for row in records) == {"sarcastic": sarcastic, "non-sarcastic": sincere}
    topics = {row[column]: row["topic"] for row in records}
    assert len(topics) == len(records) and not dataset.test
    trained, held_out = ({topics[text] for text in texts(split)} for split in (dataset.train, dataset.validation))
    assert (len(trained), len(held_out)) == (17, 3) and trained.isdisjoint(held_out)


def test_spoken_replies_keep_their_turns_and_share_contexts_between_labels():
    rows = catalog.load("spoken-replies").train
    assert {len(row.post.context) for row in rows} == {1, 2, 3}
    sarcastic, sincere = ({row.post.context for row in rows if row.label == label} for label in LABELS)
    assert 0.3 < len(sarcastic & sincere) / len(sarcastic | sincere) < 0.4


def test_unknown_names_and_missing_files():
    with pytest.raises(InputError, match="Did you mean 'semeval'"):
        catalog.load("semval")
    with pytest.raises(InputError, match="No such file"):
        catalog.load("gone.csv")


def files(**contents):
    for role, content in contents.items():
        Path(role).write_text(content, encoding="utf-8")
    return {role: Path(role) for role in contents}


def test_giveaway_tags_are_only_in_the_tagged_sets():
    semeval = files(
        train='i\tl\tt\n1\t1\t"Such fun\n2\t0\tA day"\n',
        test="i\tt\n1\tNice one\n",
        gold="i\tl\tt\n1\t1\tNice one #not\n",
    )
    assert texts(benchmarks.semeval("", semeval).train) == ['"Such fun', 'A day"']
    assert [texts(benchmarks.semeval("", semeval, tagged).test) for tagged in (False, True)] == [
        ["Nice one"],
        ["Nice one #not"],
    ]
    ghosh = files(train="T\t1\tSuch #Sarcasm fun #notes\nT\t1\tNice one. #sarcasm\n", test="T\t1\tNice one . #not\n")
    assert texts(benchmarks.ghosh("", ghosh).train) == ["Such fun #notes"]
    assert texts(benchmarks.ghosh("", ghosh, tagged=True).train) == ["Such #Sarcasm fun #notes"]


def test_a_file_is_all_test_rows_or_all_training_rows():
    rows = [[row.post.text, "YES" if row.label == "sarcastic" else "no"] for row in examples(40)]
    tables.write("mine.csv", ["Tweet", "Is_Sarcastic"], [*rows, ["not labelled", ""], ["", "yes"], rows[0]])
    tested, trained = catalog.load("mine.csv"), catalog.load_for_training("mine.csv")
    assert (list(tested.test), tested.train) == ([*examples(40), examples(1)[0]], ())
    assert tested.notes[2:] == ("Skipped 1 row with no label.", "Skipped 1 row with no text.")
    assert (len(trained.train), len(trained.validation), trained.test) == (36, 4, ())
    assert "Left 1 row out of training" in trained.notes[-1]


def test_a_split_column_is_obeyed_without_leaks():
    rows = [["one day", 1, "Train"], ["two days", 0, "train"], ["three days", 0, "dev"], ["Two days!", 0, "test"]]
    tables.write("mine.jsonl", ["text", "label", "split"], rows)
    dataset = catalog.load("mine.jsonl")
    assert list(map(texts, (dataset.train, dataset.validation, dataset.test))) == [
        ["one day"],
        ["three days"],
        ["Two days!"],
    ]
    assert catalog.load_for_training("mine.jsonl") == dataset


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\na,1\nb,2\n", "'2' is not a label"),
        ("text,label,split\na,1,holdout\n", "'holdout' is not a split"),
        ("text,label\na,\n", "both a text and a label"),
        ("id,text\n1,a\n", "--label-column"),
    ],
)
def test_a_file_that_is_no_dataset(content, cause):
    Path("mine.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        catalog.load("mine.csv")


def test_a_correction_keeps_its_split_as_annotations_grow(monkeypatch):
    with pytest.raises(InputError, match="no agreed annotations"):
        catalog.load("corrections")
    monkeypatch.setattr(labelled, "_consensus", lambda: examples(100))
    before = catalog.load("corrections")
    assert list(catalog.load("annotations").test) == examples(100)
    monkeypatch.setattr(labelled, "_consensus", lambda: examples(1000))
    after = catalog.load_for_training("corrections")
    assert set(before.test) < set(after.test) and set(before.train) < set(after.train)
    assert 150 < len(after.test) < 250 and 60 < len(after.validation) < 140
