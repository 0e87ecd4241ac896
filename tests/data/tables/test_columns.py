import pytest

from sarcdemo.data import tables
from sarcdemo.errors import InputError


@pytest.fixture
def read(tmp_path):
    def saved(content):
        (tmp_path / "posts.csv").write_text(content, encoding="utf-8")
        return tables.read(tmp_path / "posts.csv")

    return saved


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("ID,TEXT,Notes\n1,ok,a much longer note about this post\n", "TEXT"),
        ("comments,Full_Text,bio\n12,What a day,I like long walks and longer bios\n", "Full_Text"),
        (
            "link,who,What did you think?\nhttps://example.org/a/very/long/link/indeed,Al B,Such a joy to wait\n",
            "What did you think?",
        ),
        ("编号,台词\n1,你可真行\n", "台词"),
        (",tweet,sarcastic,rephrase\n0,Such fun,1,This was no fun at all for me\n", "tweet"),
    ],
)
def test_the_text_column_is_found(read, content, column):
    assert tables.find_text_column(read(content)) == column


def test_a_close_call_is_not_guessed(read):
    table = read("before,after\nWhat a lovely day,What a rotten day\n")
    with pytest.raises(InputError, match="'before' or 'after'"):
        tables.find_text_column(table)
    assert tables.find_text_column(table, "AFTER") == "after"
    with pytest.raises(InputError, match="Did you mean 'after'"):
        tables.find_text_column(table, "aftr")
    with pytest.raises(InputError, match="in none of its columns"):
        tables.find_text_column(read("a,b\n1,2\n"))


def test_a_models_verdicts_and_other_flags_are_never_taken_for_the_labels(read):
    with pytest.raises(InputError, match="Head the right column 'label'"):
        tables.find_label_column(read("text,verified,sarcasm_label\nSuch fun,true,sarcastic\n"))
    assert tables.find_label_column(read("text,sarcasm,Sarcastic\nSuch fun,0,1\n")) == "Sarcastic"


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
