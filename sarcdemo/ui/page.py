"""Builds the page from its header and its tabs."""

from collections.abc import Callable
from dataclasses import dataclass

import gradio as gr

from sarcdemo.ui import http_api, markup
from sarcdemo.ui.server import access
from sarcdemo.ui.tabs import annotate, benchmark, image, label, text, train
from sarcdemo.ui.widgets import comparing, flagging, header

PUBLIC_API = ("predict", "flag")  # no other handler appears in the API's listing


@dataclass(frozen=True)
class Tab:
    name: str
    title: str
    build: Callable[[], None]
    for_visitors: bool


TABS = (
    Tab("text", "Text", text.build, for_visitors=True),
    Tab("image", "Text + image", image.build, for_visitors=True),
    Tab("label", "Label a file", label.build, for_visitors=False),
    Tab("benchmark", "Benchmark", benchmark.build, for_visitors=False),
    Tab("annotate", "Annotate", annotate.build, for_visitors=True),
    Tab("train", "Train", train.build, for_visitors=False),
)


def hide_owners_tabs() -> str:
    """CSS that shows the owner's tabs only to the owner, and on the bare local address."""
    buttons = ", ".join(f'[data-tab-id="{tab.name}"]' for tab in TABS if not tab.for_visitors)
    return f".gradio-container:not(:has(.role-owner, .is-local)) #tabs :is({buttons}) {{ display: none; }}"


def build() -> gr.Blocks:
    with gr.Blocks(title="sarcdemo", analytics_enabled=False, fill_width=True, delete_cache=(3600, 86_400)) as page:
        header.build(page)
        with gr.Tabs(elem_id="tabs", overflow_behavior="wrap"):
            for tab in TABS:
                with gr.Tab(tab.title, id=tab.name, elem_id=f"tab-{tab.name}"):
                    _build_tab(tab)
        for shared in (comparing, flagging, http_api):
            shared.register()
        page.load(None, js="() => sarcdemo.followTabs()")
    for event in page.fns.values():
        if event.api_name not in PUBLIC_API and event.api_visibility == "public":
            event.api_visibility = "undocumented"
    access.guard(page)
    return page


def _build_tab(tab: Tab) -> None:
    if not tab.for_visitors:
        locked = markup.html('This tab is for the owner of this page. <a href="sign-in">Sign in</a> to use it.')
        markup.panel(markup.notice(locked), elem_classes="sd-locked")
    with gr.Column(elem_classes=["sd-tab"] if tab.for_visitors else ["sd-tab", "sd-owners-tab"]):
        tab.build()
