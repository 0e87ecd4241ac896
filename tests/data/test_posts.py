import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from sarcdemo.annotation import queue
from sarcdemo.annotation.enqueue import enqueue_file
from sarcdemo.annotation.importing import import_file
from sarcdemo.core import Post
from sarcdemo.data import catalog, posts
from sarcdemo.errors import InputError
from sarcdemo.evaluation.samples import load_sample
from sarcdemo.evaluation.suite import Suite
from sarcdemo.labelling.request import Request, in_chunks
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import load_recipe
from tests.support.annotating import ANA, events, picture


@dataclass(frozen=True)
class SignedPost(Post):
    author: str = ""


def memes(folder, content):
    (folder / "images").mkdir(parents=True)
    (folder / "images" / "0.png").write_bytes(picture().data)
    (folder / "memes.csv").write_text(content)
    return folder / "memes.csv"


@pytest.mark.parametrize("picture_name", ["", "0.png"])
def test_a_new_field_travels_from_the_reader_to_every_user_of_posts(picture_name, tmp_path, monkeypatch):
    rows = "".join(f"post number {number},{picture_name},{number % 2},ana\n" for number in range(20))
    path = memes(tmp_path / "in", f"text,image,label,Author\n{rows}")
    recipe = load_recipe("textcnn").varied({"data": [{"dataset": str(path)}], "keep_out": []})
    hashes = catalog.load(path).sha256, gather(recipe).described()[0].sha256
    monkeypatch.setattr(posts.PostRow, "post", lambda row: SignedPost(row.under("text"), author=row.under("author")))

    sample = load_sample(str(path), Suite(datasets=[str(path)], detectors=["baseline/always"]))
    mix = gather(recipe)
    ((_, labelled),) = in_chunks(Request(source=path, output=Path("out.csv"), detector="any").read_source())
    for arrived in (sample.posts, sample.as_given("ignored", None), [row.post for row in mix.used()], labelled):
        assert {post.author for post in arrived} == {"ana"}
    assert {sample.sha256, mix.described()[0].sha256}.isdisjoint(hashes)
    assert SignedPost("a").key == Post("a").key != SignedPost("a", author="ana").key


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("content", "text"), [("meme,caption,label\n0.png,lol,1\n", "lol"), ("img,label\n0.png,1\n", "")]
)
def test_a_dataset_the_queue_and_import_read_the_same_post(content, text, zipped, tmp_path):
    path = memes(tmp_path / "in", content)
    if zipped:
        (path.parent / "README.txt").write_text("Some memes.")
        path = Path(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "in"))
    expected = Post(text, picture())
    assert [row.post for row in catalog.load(path).test] == [expected]
    enqueue_file(path)
    assert queue.next_post(ANA).post_key == expected.key
    import_file(path)
    assert [event["post_key"] for event in events()] == [expected.key]


def test_a_picture_beside_a_zipped_table_comes_before_another_of_its_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("in/memes.csv", "image,text,label\n0.png,lol,1\n")
        archive.writestr("in/old/0.png", b"nonsense")
        archive.writestr("in/0.png", picture().data)
    assert catalog.load(tmp_path / "all.zip").test[0].post.image == picture()


def test_only_a_dataset_may_name_a_picture_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside.png").write_bytes(picture().data)
    path = memes(tmp_path / "in", f"image,text,label\n{outside},lol,1\n")
    assert catalog.load(path).test[0].post.image == picture()
    with pytest.raises(InputError, match=r"row 1 of the data: .* not in the table's folder.* Nothing was added"):
        enqueue_file(path)


def test_the_reading_names_the_columns_that_were_taken(tmp_path):
    path = memes(tmp_path / "in", "Photo,Tweet,Reply,Is_Sarcastic,Split\n0.png,a b,c d,1,dev\n")
    with posts.read_with_pictures(path, posts.ReadOptions(text_column="tweet"), labelled=True) as file:
        assert file.reading.columns == posts.Columns("Tweet", "Photo", "Is_Sarcastic", "Split")
        assert [(row.post(), row.label(), row.split()) for row in file.rows()] == [
            (Post("a b"), "sarcastic", "validation")
        ]
