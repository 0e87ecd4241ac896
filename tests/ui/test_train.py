from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sarcdemo import jobs
from sarcdemo.detectors import default
from sarcdemo.errors import InputError
from sarcdemo.runtime import hub
from sarcdemo.settings import settings
from tests.support.annotating import label_alone
from tests.support.browser import JOB_MS, open_tab, visit
from tests.support.reviewing import new_kind, store
from tests.support.tiny_models import toy_rows, write_labelled


def submit_in_this_process(kind, request, title):
    jobs.run_here(kind, request, title)
    return jobs.history()[0].id


def test_train_on_an_upload_use_it_and_improve_it(start_app, page, tiny_encoder, home, tmp_path, monkeypatch):
    label_alone()
    monkeypatch.setattr(jobs, "submit", submit_in_this_process)  # a worker would load torch anew
    (home / "sarcdemo.toml").write_text('default_detectors = ["baseline/never"]\n')
    monkeypatch.setattr(hub, "is_cached", lambda name, *_: Path(name).is_dir())  # so that no shipped model is timed
    tab = visit(page, start_app(), "train")
    expect(tab.get_by_text("The whole recipe")).to_be_visible()
    tab.get_by_label("Backbone").fill(str(tiny_encoder))
    tab.get_by_label("Backbone").press("Enter")
    tab.locator("input[type=file]").set_input_files(write_labelled(tmp_path / "mine.csv"))
    expect(tab.locator("#train-preview")).to_contain_text("Took the text from")
    tab.get_by_label("Name", exact=True).fill("my model")
    tab.get_by_label("Most epochs").fill("2")
    tab.get_by_role("button", name="Start training").click()
    expect(tab.get_by_text("my-model is ready")).to_be_visible(timeout=JOB_MS)
    expect(tab.get_by_role("img", name="Loss")).to_be_visible()
    expect(tab.get_by_role("img", name="Validation macro F1")).to_be_visible()

    text = open_tab(page, "text")
    text.get_by_text("Detectors and settings").click()
    text.get_by_role("checkbox", name="my-model").check()
    text.get_by_label("Is it sarcastic?").fill("oh great, the bus is late")
    text.get_by_role("button", name="Compare").click()
    expect(text.locator('[data-detector="my-model"] .sd-score')).to_contain_text("% sarcastic")

    store(new_kind(120))
    store(new_kind(10, seed=1), "flag")
    tab = open_tab(page, "train")
    tab.get_by_role("tab", name="Learn from corrections").click()
    expect(tab.get_by_text("not sampled at random: 10")).to_be_visible()
    tab.get_by_role("combobox", name="Detector to improve").click()
    tab.get_by_role("option", name="my-model").click()
    expect(tab.get_by_role("combobox", name="Detector to improve")).to_have_value("my-model")
    expect(tab.locator("#train-needs")).to_contain_text("120 posts were reviewed at random")
    expect(tab.locator("#train-needs")).to_contain_text("under a minute")
    tab.get_by_role("button", name="Learn and compare").click()
    expect(tab.get_by_text("my-model-corrected is better than my-model")).to_be_visible(timeout=JOB_MS)

    tab.get_by_role("button", name="Make my-model-corrected the default").click()
    expect(tab.get_by_text("The default detector is my-model-corrected.")).to_be_visible()
    assert settings().default_detector == "my-model-corrected"
    text = open_tab(page, "text")
    expect(text.get_by_role("checkbox", name="my-model-corrected")).to_be_visible()
    expect(open_tab(page, "image").locator(".sd-board")).to_contain_text("my-model-corrected")
    open_tab(page, "train").get_by_role("button", name="Go back to general").click()
    expect(tab.get_by_text("The default detector is general.")).to_be_visible()


@pytest.mark.parametrize(
    ("recipe", "backbone", "name", "epochs", "complaint"),
    [
        ("lstm", "org/model", "", "", "no backbone"),
        ("lstm", None, "../up", "", "name"),
        ("lstm", None, "", "0", "epochs"),
    ],
)
def test_a_wrong_choice_starts_no_job(recipe, backbone, name, epochs, complaint):
    from sarcdemo.ui.tabs.train.forms import submit_recipe

    with pytest.raises(InputError, match=complaint):
        submit_recipe(recipe, backbone, [], (), name, epochs)
    assert not jobs.history()


def test_a_file_with_a_wrong_label_starts_no_job(tmp_path):
    from sarcdemo.ui.tabs.train.forms import submit_recipe
    from sarcdemo.ui.widgets.reading import Upload

    upload = write_labelled(tmp_path / "mine.csv", [*toy_rows(), ("who knows", "perhaps")])
    with pytest.raises(InputError, match="perhaps"):
        submit_recipe("lstm", None, [], (Upload(str(upload), "dataset"),), "", "")
    assert not jobs.history()


@pytest.mark.parametrize(("f1_macro", "warned"), [(0.333, True), (0.7, False)])
def test_a_model_that_only_guesses_is_not_shown_as_a_success(f1_macro, warned):
    from sarcdemo.ui.tabs.train.outcome import describe

    result = {"detector": "mine", "folder": "mine", "history": {"f1_macro": f1_macro, "best_epoch": 1}}
    shown = describe(SimpleNamespace(result=result))
    assert ("guessing" in shown, "success" not in shown) == (warned, warned)


def test_untouched_ticks_on_the_text_tab_follow_the_default(start_app, page):
    text = visit(page, start_app())
    text.get_by_text("Detectors and settings").click()
    never = text.get_by_role("checkbox", name="baseline/never")
    expect(never).not_to_be_checked()
    open_tab(page, "label")
    default.promote("baseline/never")
    open_tab(page, "text")
    expect(never).to_be_checked()
    expect(text.locator(".sd-board")).to_contain_text("baseline/never")
