"""Every command reads a table with the same options, and says what it read."""

import json
import re
import shlex
from pathlib import Path

import pytest

import sarcdemo
from sarcdemo.core import Prediction
from sarcdemo.data import catalog, tables
from sarcdemo.detectors import registry
from sarcdemo.evaluation.plan import plan
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.suite import load_suite
from sarcdemo.runtime import checkpoint
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import load_recipe

FLOOR = ("-d", "baseline/hashtag")
WRY, PLAIN = "Oh good, the lift is out #sarcasm", "The parcel came a day early"


def saved(headings, rows, name="in.csv"):
    tables.write(name, headings.split(","), rows)
    return name


def threads(name="in.csv", splits=("train", "train", "test")):
    rows = [
        [f"The council has news number {n}", f"{[PLAIN, WRY][n % 2]} {n}", ["regular", "sarcasm"][n % 2], splits[n % 3]]
        for n in range(60)
    ]
    return saved("post,reply,class,split", rows, name)


def test_following_each_question_leads_to_the_clean_result(cli):
    command = ["eval", *FLOOR, "-d", "baseline/tfidf", "--json", "--dataset", threads()]
    for _ in range(2):
        asked = cli(*command)
        assert asked.status == 2
        command += shlex.split(re.search(r"as in:? (--[^,\n]*)", asked.err)[1])
    done = cli(*command)
    assert [score["f1_macro"] for score in done.json()] == [1, 1]  # the pool was read in the same way
    assert done.err.count("the text from 'reply', the label from 'class'") == 1
    assert "'regular' as non-sarcastic (30 rows)" in done.err and "the context from 'post'" in done.err


def test_python_suites_and_recipes_take_the_same_options():
    options = {"text_column": "reply", "label_values": {"regular": "non-sarcastic"}}
    (score,) = sarcdemo.evaluate(detectors="baseline/hashtag", datasets=threads(), **options)
    assert score["f1_macro"] == 1
    keys = 'text_column = "reply"\nlabel_values = { regular = "non-sarcastic" }\n'
    Path("study").mkdir()
    threads("study/mine.csv")
    Path("study/suite.toml").write_text(
        f'datasets = ["mine.csv"]\n[[train]]\nrecipe = "textcnn"\non = ["own"]\n[files."mine.csv"]\n{keys}'
    )
    suite = load_suite("study/suite.toml")
    (entry,) = plan(suite, [load_sample(name, suite) for name in suite.datasets])
    Path("study/recipe.toml").write_text(f'name = "a"\nmodel = {{}}\n[[data]]\ndataset = "mine.csv"\n{keys}')
    for recipe in (entry.runs[0], load_recipe("study/recipe.toml")):
        assert {row.post.text[:7] for row in gather(recipe).used()} == {WRY[:7], PLAIN[:7]}


def test_train_keeps_its_options_in_the_recipe(cli, caplog):
    Path("tiny.toml").write_text(
        'name = "tiny"\n[model]\nkind = "network"\narchitecture = "textcnn"\n[[data]]\ndataset = "in.csv"\n'
        "[schedule]\nepochs = 1\n"
    )
    threads()
    assert "--text-column" in cli("train", "tiny.toml").err
    done = cli("train", "tiny.toml", "-o", "made", "--text-column", "reply", "--label-value", "regular=non-sarcastic")
    assert done.status == 0 and "the text from 'reply'" in caplog.text, done.err
    assert checkpoint.read(Path("made")).manifest.recipe["data"][0]["text_column"] == "reply"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("eval", *FLOOR, "--dataset", "starter", "--text-column", "reply"), "a file of yours"),
        (("train", "textcnn", "--text-column", "reply"), "a file of yours"),
        (("eval", *FLOOR, "--dataset", "in.csv", "--label-value", "regular"), "has no '='"),
        (("eval", *FLOOR, "--dataset", "in.csv", "--label-value", "regular=maybe"), "'non-sarcastic', 'unsure' or"),
        (("eval", *FLOOR, "--dataset", "in.csv", "--text-column", "reply", "--where", "split=x"), "No row of in.csv"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(cli, arguments, cause):
    threads()
    outcome = cli(*arguments)
    assert outcome.status == 2 and cause in outcome.err


def test_opposite_labels_are_tasks_votes_or_kept(cli):
    rows = [[WRY, 1, "Sarcasm"], [PLAIN, 0, "Sarcasm"], [WRY, 0, "Sentiment"], [PLAIN, 1, "Sentiment"]]
    command = ("eval", *FLOOR, "--json", "--dataset", saved("text,label,task", rows))
    assert "--where task=Sarcasm" in cli(*command).err
    chosen = cli(*command, "--where", "task=sarcasm")
    assert chosen.json()[0]["f1_macro"] == 1 and "Skipped 2 rows with another value in 'task'" in chosen.err
    assert cli(*command, "--repeats", "keep").json()[0]["accuracy"] == 0.5
    assert "tied on every post" in cli(*command, "--repeats", "majority").err


def test_votes_give_the_majority_of_each_persons_last():
    votes = [[WRY, "a", 0], [WRY, "a", 0], [WRY, "a", 1], [WRY, "b", 1], [WRY, "c", 0], [PLAIN, "a", 0]]
    votes += [[PLAIN, "NA", 0], [PLAIN, "NA", 0], [PLAIN, "NA", 1]]
    dataset = catalog.load(saved("text,WorkerId,label", [*votes, ["Well then", "a", 1], ["Well then", "b", 0]]))
    assert [(row.post.text, row.label) for row in dataset.test] == [(WRY, "sarcastic"), (PLAIN, "non-sarcastic")]
    assert "Skipped 2 rows with a tied vote." in dataset.notes


def test_the_same_words_in_another_context_are_no_repeat():
    rows = [["Great, thanks", "I fixed it for you", 0], ["Great, thanks", "I deleted your thesis", 1]]
    assert len(catalog.load(saved("text,context,label", rows)).test) == 2


def test_a_column_that_names_absent_pictures(cli):
    rows = [[WRY, 1, "a.png"], [PLAIN, 0, "b.png"]]
    assert "text alone" in catalog.load(saved("text,label,file", rows)).notes[-1]
    command = ("eval", *FLOOR, "--dataset", saved("text,label,image", rows))
    assert "--picture-column none" in cli(*command).err
    assert cli(*command, "--picture-column", "none").status == 0


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_blank_rows_stay_blank_and_removed_posts_stay_out_of_the_share(cli, suffix):
    Path("in.csv").write_text(f"id;body\n1;{WRY}\n;\n\n2;[deleted]\n3;#NAME?\n4;{PLAIN}\n")
    labelled = cli("label", "in.csv", "-o", f"out{suffix}", *FLOOR, "--json").json()
    assert (labelled["rows"], labelled["posts"], labelled["raw_share"]) == (4, 2, 0.5)
    rows = list(tables.read(f"out{suffix}", keep_blank_rows=True).records())
    assert [row["sarcasm_status"] for row in rows] == ["ok", None, None, "unsupported", "unsupported", "ok"]
    assert [bool(row["sarcasm_note"]) for row in rows] == [False, False, False, True, True, False]
    assert cli("share", f"out{suffix}", "--json").json() | {"output": ""} == labelled | {
        "output": "",
        "corrected": None,
    }


@pytest.fixture
def english_only(monkeypatch):
    def load(name, options, load=registry.load):
        spanish = Prediction("unsupported", message="This is Spanish.", language="Spanish")
        detector = load(name, options)
        detector.answer = lambda posts: [Prediction("ok", "sarcastic", 0.55, unsure=True)] * len(posts)
        detector.refusal = lambda post: spanish if post.text.startswith("Qué") and not options.any_language else None
        return detector

    monkeypatch.setattr(registry, "load", load)
    monkeypatch.setattr("sarcdemo.labelling.request.CHUNK_ROWS", 60)


def test_another_language_is_counted_and_stays_out_of_the_share_and_its_sample(cli, english_only):
    spanish = [[f"Qué bien, otra vez {n}"] for n in range(70)]
    refused = cli("label", saved("text", spanish), "-o", "out.jsonl", *FLOOR)
    assert refused.status == 1 and "--any-language" in refused.err
    command = ("label", saved("text", [*spanish, [WRY]]), "-o", "out.jsonl", *FLOOR, "--json")
    labelled = cli(*command).json()
    assert (labelled["posts"], labelled["other_language"]) == (1, 70) and "Spanish (70)" in labelled["notes"][0]
    first, *_, last = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert "Spanish" in first["sarcasm_note"] and (first["sarcasm_unsure"], last["sarcasm_unsure"]) == (None, True)
    assert "70 posts in another language" in cli("share", "out.jsonl", "--sample", "review.csv").out
    assert [row[1] for row in tables.read("review.csv").rows] == [WRY]
    assert cli(*command, "--any-language").json()["posts"] == 71


def test_the_review_sample_shows_the_context(cli):
    labelled = cli("label", threads(), "-o", "out.csv", *FLOOR, "--text-column", "reply", "--context-column", "post")
    assert "judged 60 posts alone" in labelled.out
    assert cli(*shlex.split(labelled.err.rpartition("sarcdemo ")[2])).status == 0
    rows = list(tables.read("review.csv").records())
    assert all(row["context"].split()[-1] == row["text"].split()[-1] for row in rows)
    saved("row,text,label", [[row["row"], row["text"], "wry" if "#" in row["text"] else "no"] for row in rows], "a.csv")
    command = ("share", "out.csv", "--text-column", "reply", "--reviewed", "a.csv", "--json")
    assert "--label-value wry=" in cli(*command).err
    assert cli(*command, "--label-value", "wry=sarcastic").json()["corrected"]["estimate"] == 0.5


def test_share_reads_a_labelled_file_that_a_spreadsheet_respelt(cli):
    rows = [[WRY, "Sarcastic", "0,9", " OK"], [PLAIN, "non-sarcastic", "0,1", "ok"]]
    assert (
        cli("share", saved("Q1,Sarcasm Label,SARCASM_SCORE,sarcasm_status ", rows), "--json").json()["raw_share"] == 0.5
    )
