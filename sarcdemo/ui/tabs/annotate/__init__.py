"""The Annotate tab: blind review for everyone, and the study's views for its lead.

Its parts are custom elements (annotate.js) that ask the server for their content whenever they are shown.
"""

import gradio as gr

from sarcdemo.annotation.checks import MAX_NAME_CHARACTERS
from sarcdemo.ui import markup
from sarcdemo.ui.server.access import endpoint
from sarcdemo.ui.tabs.annotate import files, lead, paid_study, review


def build() -> None:
    markup.panel('<sd-remote from="annotate_backup" every="15"></sd-remote>', elem_classes="owner-only")
    markup.panel('<sd-remote from="annotate_held" every="15"></sd-remote>', elem_classes="owner-only")
    with gr.Tabs(elem_id="annotate-views", overflow_behavior="wrap"):
        with gr.Tab("Review"):
            markup.panel(markup.render("annotate/review.html", name_limit=MAX_NAME_CHARACTERS))
        with gr.Tab("Annotations"):
            markup.panel('<sd-filters from="annotate_filters"></sd-filters><sd-posts></sd-posts>')
        with gr.Tab("Agreement"):
            markup.panel('<sd-remote from="annotate_agreement"></sd-remote>')
        with gr.Tab("Paid study"):
            paid_study.build()
        with gr.Tab("Set up and export"):
            markup.panel('<sd-remote from="annotate_study" once></sd-remote>')
            files.build()
    for handler in (review.annotate_review, *lead.HANDLERS, *paid_study.HANDLERS):
        endpoint(handler)
