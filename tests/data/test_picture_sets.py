import random
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from sarcdemo.core import Example, Picture, Post, label_of
from sarcdemo.data import catalog
from sarcdemo.data.pictures.loading import load_picture
from sarcdemo.errors import InputError, SarcdemoError, UnavailableError
from sarcdemo.models.clip.spec import CueSpec
from sarcdemo.training.cue_shots import draw_shots
from tests.support.tiny_clip import parquet_bytes, toy_posts, write_picture_table


def noisy(split, count):
    """Sorted by label, and with pictures that outweigh the rest of the file."""
    for number in range(count):
        noise = Image.frombytes("RGB", (64, 64), random.Random(f"{split}/{number}").randbytes(64 * 64 * 3))
        yield Example(Post(f"{split} post {number}", load_picture(noise)), label_of(number < count / 2))


def test_a_few_shots_download_a_few_row_groups_and_nothing_twice(file_hub):
    train, test = list(noisy("train", 128)), list(noisy("test", 4))
    file_hub.files = {
        "mmsd-v2/train-00000-of-00002.parquet": parquet_bytes(train[:64]),
        "mmsd-v2/train-00001-of-00002.parquet": parquet_bytes(train[64:]),
        "mmsd-v2/validation-00000-of-00001.parquet": parquet_bytes(noisy("validation", 32)),
        "mmsd-v2/test-00000-of-00001.parquet": parquet_bytes(test),
        "mmsd-v2/README.md": b"Not data.",
    }
    assert not catalog.is_cached("mmsd2")
    dataset = catalog.load("mmsd2")
    shots, checks = map(list, draw_shots(dataset, CueSpec(shots=6, small_download=True), seed=0))
    assert sorted(each.label for each in shots) == sorted(each.label for each in checks)
    assert len(shots) == 12 and set(shots) <= set(train)
    assert sum(file_hub.sent) < sum(map(len, file_hub.files.values())) * 0.4
    assert not catalog.is_cached("mmsd2")

    assert (list(dataset.train), list(dataset.test), len(list(dataset.validation))) == (train, test, 32)
    file_hub.refusing = True
    assert catalog.is_cached("mmsd2")
    again = catalog.load("mmsd2")
    assert (list(again.test), again.sha256) == (test, dataset.sha256)


def test_a_refused_download_says_so_and_can_be_taken_up_again(file_hub):
    test = list(noisy("test", 2))
    giveaway = replace(test[0], post=replace(test[0].post, text="what a joke"))
    file_hub.files = {"mmsd-v1/test.parquet": parquet_bytes(test), "mmsd-v1/train.parquet": parquet_bytes([giveaway])}
    file_hub.refusing = True
    with pytest.raises(UnavailableError, match=r"Cannot download msd.*403"):
        catalog.load("msd")
    file_hub.refusing = False
    dataset = catalog.load("msd")
    assert len(dataset.train) == 0
    file_hub.refusing = True
    with pytest.raises(UnavailableError, match=r"Cannot download test\.parquet.*403"):
        dataset.test[0]
    file_hub.refusing = False
    assert list(dataset.test) == test


def test_a_folder_of_parquet_files_keeps_its_test_set_whole_and_out_of_training(tmp_path, caplog):
    train, test = list(noisy("train", 4)), list(noisy("test", 2))
    leaked = replace(train[0], post=replace(train[0].post, text="TEST post, 0!"))
    broken = Example(Post("broken", Picture(b"nonsense")), "sarcastic")
    (tmp_path / "train-00000-of-00001.parquet").write_bytes(parquet_bytes([*train, leaked]))
    (tmp_path / "test-00000-of-00001.parquet").write_bytes(parquet_bytes([*test, broken]))
    dataset = catalog.load(tmp_path)
    assert list(dataset.train) == train
    assert list(dataset.test) == [*test, Example(Post("broken"), "sarcastic")]
    assert "damaged" in caplog.text

    (tmp_path / "validation.parquet").write_bytes(b"cut short")
    with pytest.raises(SarcdemoError, match=r"Cannot read validation\.parquet"):
        catalog.load(tmp_path)


@pytest.mark.parametrize("layout", ["table", "folder", "zip beside", "one zip", "parquet"])
def test_a_users_table_finds_its_pictures(layout, tmp_path):
    posts, folder = list(toy_posts("clash", 6)), tmp_path / "memes"
    path = write_picture_table(folder, posts)
    if layout == "folder":
        path = folder
    elif layout == "zip beside":
        shutil.make_archive(folder / "images", "zip", folder, "images")
        shutil.rmtree(folder / "images")
    elif layout == "one zip":
        path = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "memes")
    elif layout == "parquet":
        (path := tmp_path / "mine.parquet").write_bytes(parquet_bytes(posts))
    assert list(catalog.load(path).test) == posts


def test_rows_that_cannot_be_used_are_named_and_only_true_repeats_leave_training(tmp_path):
    path = write_picture_table(tmp_path, toy_posts("warm", 3))
    (tmp_path / "images" / "bad.png").write_bytes(b"nonsense")
    path.write_text(
        "Picture,caption,label,split\n0.png,lol,1,test\n0.png,LOL!,1,train\n1.png,lol,0,train\nimages\\2.png,,1,train\n"
        "0.png,other,0,validation\ngone.png,a,1,train\nbad.png,b,1,train\n1.png,c,,train\n"
    )
    dataset = catalog.load_for_training(path)
    assert [each.post.text for each in dataset.train] == ["lol", ""]
    notes = " ".join(dataset.notes)
    assert all(part in notes for part in ("Row 6", "gone.png", "Row 7", "bad.png", "no label", "repeating"))


def test_pictures_need_no_captions_and_links_are_not_pictures(tmp_path):
    path = write_picture_table(tmp_path, toy_posts("warm", 1))
    path.write_text("image,label\n0.png,1\n")
    (example,) = catalog.load(path).test
    assert example.post.text == "" and example.post.image
    assert "No captions" in catalog.load(path).notes[-1]
    path.write_text("image,text,label\nhttp://127.0.0.1/0.png,a post,1\n")
    assert list(catalog.load(path).test) == [Example(Post("a post"), "sarcastic")]


def test_a_bundle_that_cannot_be_read_names_the_cause(tmp_path):
    (tmp_path / "bad.zip").write_bytes(b"nonsense")
    (tmp_path / "empty").mkdir()
    (tmp_path / "lost.csv").write_text("image,text,label\n0.png,a post,1\n")
    for name, cause in {"bad.zip": "not a zip", "empty": "0 tables", "lost.csv": "'0.png' is not in"}.items():
        with pytest.raises(InputError, match=cause):
            catalog.load(tmp_path / name)
