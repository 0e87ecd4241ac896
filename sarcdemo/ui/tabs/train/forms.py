"""The form that trains a detector from a recipe."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import gradio as gr

from sarcdemo.data.catalog import DATASETS
from sarcdemo.errors import InputError
from sarcdemo.training.recipe import load_recipe, shipped_recipes
from sarcdemo.ui import markup
from sarcdemo.ui.widgets import numbers, reading
from sarcdemo.ui.widgets.jobs import submit_once
from sarcdemo.ui.widgets.opening import on_open

FIRST_RECIPE = "general"
OWN_BACKBONE = "The recipe's own"

Started = tuple[int, list[str]]  # the job, and notes on its data
Starter = tuple[gr.Button, Callable[..., Started], list[Any]]  # a button, its handler, and the handler's inputs


def recipe_form() -> Starter:
    with gr.Row():
        recipe = gr.Dropdown([FIRST_RECIPE], value=FIRST_RECIPE, label="Recipe", info="The method and its settings.")
        backbone = gr.Dropdown(
            [OWN_BACKBONE],
            value=OWN_BACKBONE,
            allow_custom_value=True,
            label="Backbone",
            info="Pick one, or type a Hub model's name or a folder.",
        )
    about = markup.panel()
    with gr.Row():
        with gr.Column():
            datasets = gr.Dropdown(
                list(DATASETS),
                value=[],
                multiselect=True,
                label="Data",
                info="With nothing here and no file, the recipe's own. Test rows are never trained on.",
            )
            with gr.Row():
                name = gr.Textbox(label="Name", placeholder="The recipe's", max_lines=1)
                epochs = numbers.field("Most epochs", "Automatic")
        files = gr.File(
            label="Your labelled files: a text column and a label column", file_count="multiple", height=205
        )
    preview = reading.TablePreview(files, "dataset", "train-preview")
    start = gr.Button("Start training", variant="primary")
    on_open(_offer_recipes, recipe, [recipe, backbone, about])
    recipe.change(describe, recipe, about, show_progress="hidden")
    return start, submit_recipe, [recipe, backbone, datasets, preview.chosen, name, epochs]


def _offer_recipes(chosen: str) -> tuple[Any, Any, str]:
    recipes = shipped_recipes()
    backbones = {load_recipe(name).model.get("base_model") for name in recipes} - {None}
    offered = [OWN_BACKBONE, *sorted(map(str, backbones), key=str.casefold)]
    return gr.Dropdown(choices=list(recipes)), gr.Dropdown(choices=offered), describe(chosen)


def describe(name: str) -> str:
    """Describe a shipped recipe by its opening comment, its settings and its full text."""
    text = shipped_recipes()[name].read_text(encoding="utf-8")
    opening = " ".join(line.lstrip("# ") for line in takewhile(lambda line: line.startswith("#"), text.splitlines()))
    return markup.render("train/recipe.html", recipe=load_recipe(name), opening=opening.replace("`", ""), text=text)


def submit_recipe(
    chosen: str, backbone: str | None, datasets: list[str], files: reading.Chosen, name: str, epochs: str
) -> Started:
    from sarcdemo.training.run import check

    recipe = load_recipe(chosen)
    backbone = None if backbone == OWN_BACKBONE else (backbone or "").strip()
    if backbone and recipe.kind == "network":
        raise InputError(f"{chosen} is trained from nothing, so it has no backbone. Choose “{OWN_BACKBONE}”.")
    uploads = reading.kept(files)
    recipe = recipe.adapted(as_name(name), backbone, [*(datasets or ()), *uploads]).read_as(uploads)
    if most := numbers.whole(epochs, "the most epochs"):
        recipe = recipe.varied({"schedule.epochs": most})
    check(recipe)
    # Read now, so that a wrong file does not wait in the queue to fail.
    own = [source.load() for source in recipe.data if source.dataset in recipe.own_files]
    notes = [f"{dataset.name}: {reading.for_page(' '.join(dataset.notes))}" for dataset in own]
    return submit_once("train", {"recipe": recipe.model_dump(mode="json")}, f"Train {recipe.name}"), notes


def as_name(typed: str | None) -> str | None:
    return "-".join((typed or "").split()) or None
