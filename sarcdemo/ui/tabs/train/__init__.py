"""The Train tab: make a detector from a recipe, or improve one with the reviews."""

import gradio as gr

from sarcdemo.ui import markup
from sarcdemo.ui.tabs.train import forms, learning, outcome
from sarcdemo.ui.widgets.jobs import JobPanel


def build() -> None:
    markup.panel(markup.heading("Train", "What you train appears in every detector list. Nothing is overwritten."))
    with gr.Tabs():
        with gr.Tab("New detector"):
            from_recipe = forms.recipe_form()
        with gr.Tab("Learn from corrections") as inner_tab:
            from_corrections = learning.form(inner_tab)
    panel = JobPanel("train", "corrections", live=outcome.curves)
    for button, submit, fields in (from_recipe, from_corrections):
        panel.start_on(button.click, lambda *values, submit=submit: panel.started(*submit(*values)), fields)
    outcome.build(panel)
