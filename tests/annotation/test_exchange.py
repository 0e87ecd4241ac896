"""Export and import."""

import csv
import json
import shutil

import openpyxl
import pytest

from sarcdemo.annotation import agreement, consensus, flags, people
from sarcdemo.annotation.exporting import export
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.data import catalog
from sarcdemo.errors import InputError, SarcdemoError
from tests.support.annotating import ANA, BEN, LEAD, NO, YES, events, label_alone, picture, review, verdict

AWKWARD = ['=HYPERLINK("x")', "'=quoted", "@sum(1)", 'two\r\nlines, "quoted"\t🙃 ', "007", "NA", "bell\x07 _x000D_"]


@pytest.fixture
def study():
    for text in AWKWARD:
        flags.flag(Post(text), YES, [verdict(0.1)], note="=1+1", annotator=flags.Annotator("id-x", "=name"))
    flags.flag(Post("", picture()), NO, kind="context", annotator=ANA, wrote_it=True)
    flags.undo(flags.flag(Post("Taken back"), YES, annotator=ANA), ANA)
    review(BEN, YES, "unsure")
    flags.flag(Post("[deleted]", context=AWKWARD), YES, annotator=ANA)
    flags.flag(Post("007", context='["one turn"]'), YES, annotator=ANA)
    consensus.settle(Post("007").key, NO, LEAD)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_rebuilds_the_study_in_another_home(study, suffix, tmp_path, monkeypatch):
    path = tmp_path / f"out.{suffix}"
    before = events(), agreement.stats(), consensus.examples()
    assert export(path).rows == len(before[0])
    assert import_file(path).added == 0

    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    assert import_file(path).added == len(before[0])
    assert import_file(path).added == 0
    assert (events(), agreement.stats(), consensus.examples()) == before


def test_label_studios_json_imports_back_as_the_votes_that_stand(study, tmp_path, monkeypatch):
    label_alone()
    standing = [row for row in events() if not row["undone"] and row["source"] != "undo"]
    decided = consensus.examples()
    export(path := tmp_path / "out.json")
    export(tmp_path / "consensus.json", only_consensus=True)
    task = json.loads(path.read_text(encoding="utf-8"))[0]
    assert (task["data"]["text"], task["annotations"][0]["result"][0]["value"]) == (AWKWARD[0], {"choices": [YES]})
    assert import_file(path).added == 0
    assert {row.post: row.label for row in catalog.load(path).test}[Post("007")] == NO  # the ruling

    for name in ("consensus.json", "out.json"):
        monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / f"home of {name}"))
        import_file(tmp_path / name)
        label_alone()
        assert consensus.examples() == decided
    assert events() == standing


def test_no_cell_of_a_spreadsheet_is_a_formula(study, tmp_path):
    export(tmp_path / "out.csv")
    export(tmp_path / "out.xlsx")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@"))]
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert AWKWARD[0] in [cell.value for cell in cells]
    assert "f" not in {cell.data_type for cell in cells}


def test_evidence_too_long_for_an_xlsx_cell_is_left_out_there(tmp_path):
    flags.flag(Post("Long"), YES, [verdict(0.1, prompt="p" * 40_000)])
    export(tmp_path / "out.xlsx")
    row = dict(zip(*openpyxl.load_workbook(tmp_path / "out.xlsx").active.values, strict=True))
    assert json.loads(row["predictions"])[0]["score"] == 0.1


def test_datasets_opens_the_exports(study, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)

    def load(builder, name, only_consensus=False, **options):
        export(tmp_path / name, only_consensus=only_consensus)
        return datasets.load_dataset(
            builder, data_files=name, split="train", cache_dir=str(tmp_path / "cache"), **options
        )

    label_alone()
    texts = [row["text"] for row in events()]
    as_json = load("json", "out.jsonl", chunksize=600)
    assert list(as_json["text"]) == texts
    assert [(tmp_path / name).read_bytes() for name in as_json["picture"] if name] == [picture().data]
    assert list(load("csv", "out.csv", keep_default_na=False)["label"]) == list(as_json["label"])
    assert list(load("parquet", "out.parquet")["text"]) == texts
    rows = load("parquet", "consensus.parquet", only_consensus=True)
    decided = {row["text"]: row for row in rows if not row["context"]}
    assert decided.keys() == {*AWKWARD, ""}
    assert (decided["007"]["label"], decided["007"]["state"], decided["007"]["votes_sarcastic"]) == (NO, "settled", 1)
    assert decided[""]["picture"].size == (24, 16)


def test_a_zip_carries_the_pictures_and_a_missing_one_is_named(study, tmp_path, monkeypatch):
    exported = export(tmp_path / "bundle" / "out.csv")
    archive = shutil.make_archive(tmp_path / "bundle", "zip", tmp_path / "bundle")
    shutil.rmtree(exported.picture_folder)
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))

    with pytest.raises(InputError, match=r"row 8 of the data: The picture .* is not in the table's folder"):
        import_file(tmp_path / "bundle" / "out.csv")
    assert events() == []
    assert import_file(tmp_path / archive).added == exported.rows
    label_alone()
    assert Post("", picture()) in [each.post for each in consensus.examples()]


def test_an_undone_flag_stays_undone_when_the_undo_rows_were_filtered_out(tmp_path, monkeypatch):
    flags.undo(flags.flag(Post("Taken back"), YES, annotator=ANA), ANA)
    path = tmp_path / "out.jsonl"
    export(path)
    path.write_text(path.read_text().splitlines()[0])
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    import_file(path)
    label_alone()
    assert consensus.examples() == []


def test_someone_who_signs_in_between_two_exports_is_one_person_in_both(tmp_path, monkeypatch):
    flag_id = flags.flag(Post("Fine day"), YES, annotator=(browser := flags.Annotator("visitor-1")))
    export(tmp_path / "before.jsonl")
    people.note_sign_in(browser.id, ANA.id)
    flags.undo(flag_id, browser)
    flags.flag(Post("Fine day"), NO, annotator=ANA)
    export(tmp_path / "after.jsonl")
    expected = events()
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "other"))
    for name in ("before", "after", "before"):
        import_file(tmp_path / f"{name}.jsonl")
    assert events() == expected


def test_plain_records_merge_by_content_and_a_persons_last_vote_stands(tmp_path):
    label_alone()
    path = tmp_path / "votes.csv"
    path.write_text(
        "ID;Text;Label;Annotator;Source\n1;Fine day;1;a;review\n1;Fine day;no;a;Review\n1;Fine day;1;a;review\n"
    )
    assert import_file(path).added == 3
    path.write_text(path.read_text() + "1;Other day;0;a;review\n")
    assert import_file(path).summary() == "Added 1; 3 were here already."
    assert {each.post.text: each.label for each in consensus.examples()} == {"Fine day": YES, "Other day": NO}
    assert agreement.stats()["blind_reviews"] == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"source": "reviw"}, "Did you mean 'review'"),
        ({"source": "erasure"}, "Unknown source"),
        ({"source": "undo"}, "needs the id"),
        ({"created_at": "01/02/2026"}, "created_at"),
        ({"predictions": [{"label": 3}]}, "predictions"),
        ({"picture": "../outside.png"}, "not in the table's folder"),
        ({"post_key": "0" * 64}, "changed after the export"),
    ],
)
def test_one_bad_record_is_named_and_nothing_is_imported(fault, message, tmp_path):
    (tmp_path / "outside.png").write_bytes(picture().data)
    good = {"text": "Fine day", "label": YES, "annotator": "a", "annotator_id": "a", "source": "review", "post_key": ""}
    path = tmp_path / "in" / "votes.jsonl"
    path.parent.mkdir()
    path.write_text(f"{json.dumps(good)}\n{json.dumps(good | fault)}\n")
    with pytest.raises(InputError, match=f"votes.jsonl, row 2 of the data: .*{message}"):
        import_file(path)
    assert events() == []


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_lost_picture_is_named(name, home, tmp_path):
    flags.flag(Post("Look", picture()), YES)
    shutil.rmtree(home / "pictures")
    with pytest.raises(SarcdemoError, match="Cannot read the picture"):
        export(tmp_path / name)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_an_export_of_events_is_a_dataset_of_the_votes_that_stand(suffix, tmp_path):
    flags.undo(flags.flag(Post("Fine day"), YES, annotator=ANA), ANA)
    for person in (ANA, BEN):
        flags.flag(Post("Fine day"), NO, annotator=person)
    export(tmp_path / f"agreed.{suffix}")
    assert [row.label for row in catalog.load(tmp_path / f"agreed.{suffix}").test] == [NO]
    flags.flag(Post("Fine day"), YES, annotator=LEAD)
    export(tmp_path / f"disputed.{suffix}")
    with pytest.raises(InputError, match="--consensus"):
        catalog.load(tmp_path / f"disputed.{suffix}")
