import json
from pathlib import Path

import pytest

from sarcdemo.data import posts, tables
from sarcdemo.data.read_options import Question, ReadOptions
from sarcdemo.errors import InputError

A, B = "Oh good the lift is out", "The parcel came early"
LONG_A, LONG_B = "The council says that the repairs will take three more years", "I ordered a new kettle on Monday"


def read(content, labelled=False, **options):
    Path("posts.csv").write_text(content, encoding="utf-8")
    return posts.PostFile(tables.read("posts.csv"), ReadOptions(**options), labelled=labelled)


def labels(file):
    return [row.label() for row in file.rows()]


def with_labels(*values, **options):
    tables.write("posts.csv", ["text", "label"], [[f"Post number {at}", value] for at, value in enumerate(values)])
    return posts.PostFile(tables.read("posts.csv"), ReadOptions(**options), labelled=True)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("ID,TEXT,Notes\n1,ok,a much longer note about this post\n", "TEXT"),
        ("comments,Full_Text,bio\n12,What a day,I like long walks and longer bios\n", "Full_Text"),
        ("link,who,What did you think?\nhttps://example.org/a/link,Al B,Such a joy to wait\n", "What did you think?"),
        ("编号,台词\n1,你可真行\n", "台词"),
        (",tweet,sarcastic,rephrase\n0,Such fun,1,This was no fun at all for me\n", "tweet"),
        (f"Description,Input.post\n{LONG_A},{A}\n{LONG_A},{B}\n", "Input.post"),
        (f"text,input\n{LONG_A},{A}\n{LONG_A},{B}\n", "input"),
        (f"text,who\n{A},Ana Lopez\n{A},Ben Ko\n", "text"),
        (f"quoted.text,full_text\n{LONG_A},{A}\n{LONG_B},{B}\n", "full_text"),
        (f"content,renderedContent\n{A},{A}\n{B},{B}\n", "content"),
        (f"comment,parent_comment\n{A},{LONG_A}\n{B},{LONG_B}\n", "comment"),
        (f"review_title,review_body\n{LONG_A},{A}\n{LONG_B},{B}\n", "review_body"),
        (f"input,response\n{A},sarcastic\n{B},not sarcastic\n", "input"),
        (f"Q1,sarcasm_note\n{A},{LONG_A}\n{B},{LONG_B}\n", "Q1"),
    ],
)
def test_the_text_column_is_found(content, column):
    assert read(content).text_column == column


@pytest.mark.parametrize(
    ("earlier", "reply"),
    [("post", "reply"), ("parent_comment", "child_comment"), ("instruction", "input"), ("review", "owner_response")],
)
def test_two_columns_of_prose_get_a_question_however_long_they_are(earlier, reply):
    content = f"{earlier},{reply}\n{LONG_A},{A}\n{LONG_B},{B}\n"
    with pytest.raises(Question, match=f"--text-column {reply} --context-column {earlier}"):
        list(read(content).rows())
    first = next(read(content, text_column=reply.upper(), context_column=earlier).rows()).post()
    assert (first.text, first.context) == (A, (LONG_A,))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (f"response,why\nVery good,{A}\nVery good,{B}\nQuite bad,{B}\n", {}, "'response' or 'why'"),
        ("a,b\n1,2\n", {}, "in none of its columns"),
        (f"id,Description\n1,{LONG_A}\n2,{LONG_A}\n", {}, "in none of its columns"),
        (f"id,after\n1,{A}\n", {"text_column": "aftr"}, "Did you mean 'after'"),
        (f"id,text\n1,{A}\n", {"text_column": "text", "context_column": "text"}, "both the text and its context"),
    ],
)
def test_a_table_with_no_text_names_the_option(content, options, cause):
    with pytest.raises(Question, match=f"{cause}.*--text-column"):
        read(content, **options).rows()


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_a_context_column_reads_back_as_the_same_turns(suffix):
    contexts = [(), ('He said "no", twice\n', "[deleted]", "=1+1"), ("Hi",)]
    tables.write(f"out{suffix}", ["text", "context"], [[A, json.dumps(each) if each else ""] for each in contexts])
    assert [row.post().context for row in posts.read(Path(f"out{suffix}")).rows()] == contexts


def test_a_context_column_is_taken_for_its_content_and_can_be_turned_off():
    assert read(f"text,context\n{A},travel\n{B},shopping\n").context_column is None
    assert read(f"text,context\n{A},{LONG_A}\n", context_column="none").context_column is None
    content = f"""response,context\n{A},"['I broke it', 'Oh no']"\n{B},{LONG_B}\n{A},[removed]\n"""
    assert [row.post().context for row in read(content).rows()] == [("I broke it", "Oh no"), (LONG_B,), ()]


@pytest.mark.parametrize(
    ("headings", "rows", "column"),
    [
        ("label,is_sarcastic", ("1,yes", "0,no"), "label"),
        ("label,is_sarcastic", ("negative,1", "positive,0"), "is_sarcastic"),
        ("sarcasm,sarcastic", ("0,1", ",0"), "sarcastic"),
        ("verified,choice", ("true,Sarcastic", "true,Not sarcastic"), "choice"),
        ("sarcasm_label,sarcasm_type", ("sarcastic,sarcasm", "not_sarcastic,sarcasm"), "sarcasm_label"),
        ("label,prediction", ("1,non-sarcastic", "0,sarcastic"), "label"),
        ("label,votes_non_sarcastic", ("1,0", "0,1"), "label"),
    ],
)
def test_the_label_column_is_found(headings, rows, column):
    file = read(f"text,{headings}\n{A},{rows[0]}\n{B},{rows[1]}\n", labelled=True)
    assert (file.label_column, labels(file)) == (column, ["sarcastic", "non-sarcastic"])


def test_label_columns_that_disagree_below_the_sample_get_a_question():
    content = "text,label,is_sarcastic\n" + "".join(f"Post {n},{n % 2},{n % 2}\n" for n in range(300)) + f"{A},0,1\n"
    with pytest.raises(Question, match=r"'label' or 'is_sarcastic'.*--label-column"):
        read(content, labelled=True).rows()
    assert labels(read(content, labelled=True, label_column="is_sarcastic"))[-1] == "sarcastic"


def test_a_models_verdicts_and_other_flags_are_never_taken_for_the_labels():
    with pytest.raises(Question, match=r"'sarcasm_label' is passed over.*--label-column"):
        read("text,verified,sarcasm_label\nSuch fun,true,sarcastic\n", labelled=True).rows()


@pytest.mark.parametrize(
    "values",
    [
        (1, -1),
        ("+1", "-1.0"),
        ("\uff11", "0.0E+00"),
        ("sarcasm", "None"),
        ("VRAI", "FAUX"),
        ("WAHR", "FALSCH"),
        ("ИСТИНА", "ЛОЖЬ"),
        ("DOĞRU", "YANLIŞ"),
        (["sarcastic"], ["Not sarcastic"]),
        ("['irony']", "[0]"),
    ],
)
def test_pairs_of_labels(values):
    assert labels(with_labels(*values, "", "#DIV/0!", [])) == ["sarcastic", "non-sarcastic", None, None, None]


@pytest.mark.parametrize("values", [(1, 0, -1), (1, 0, "None"), (-1, -1), (1, ["sarcastic", "angry"])])
def test_a_value_that_could_mean_no_label_is_not_guessed(values):
    with pytest.raises(Question, match="--label-value"):
        with_labels(*values).rows()


def test_unknown_values_are_named_together_and_can_be_mapped():
    values = ("sarcasm", "regular", "figurative", "Regular")
    with pytest.raises(Question, match="'regular', 'figurative' and 'Regular' are not labels"):
        with_labels(*values).rows()
    file = with_labels(*values, label_values={"regular": "non-sarcastic", "figurative": "skip"})
    assert labels(file) == ["sarcastic", "non-sarcastic", None, "non-sarcastic"]
    assert "'figurative' as no label (1 row)" in file.reading.lines()[1]
    assert labels(with_labels(1, 2, label_values={"1": "non-sarcastic", "2": "sarcastic"}))[0] == "non-sarcastic"


def test_labels():
    for cell in (1, 1.0, True, "1", "1,0", " Yes ", "TRUE", "sarc", "SARCASM", "sarcastic"):
        assert tables.parse_label(cell) == "sarcastic"
    for cell in (0, 0.0, False, "0", "no", "False", "notsarc", "NOT_SARCASM", "non-sarcastic", "Not sarcastic"):
        assert tables.parse_label(cell) == "non-sarcastic"
    for cell in (None, "", " ", float("nan"), "unsure", "NA"):
        assert tables.parse_label(cell) is None
    for cell in (2, -1, 0.1, "maybe", "10"):
        with pytest.raises(InputError, match="is not a label"):
            tables.parse_label(cell)
