"""The page: a header and the tabs.

A tab is a module or package with `build()`, which is called inside its gr.Tab (`#tab-NAME`; the address `?tab=NAME`
opens it). Every *.css and *.js below ui/ is loaded with the page. `build` runs before the first paint, so it reads no
data and imports nothing slow; fill the tab in when it is shown:

    def build() -> None:
        listing = markup.panel()
        on_open(list_things, outputs=[listing])

Handlers are the owner's unless marked (see `access`), and appear in no API listing unless named in PUBLIC_API. They
run several at a time. Hand a file to gr.File or gr.DownloadButton through `downloads.offer`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import gradio as gr
from gradio.context import get_render_context

from sarcdemo.ui import access, comparing, flagging, header, http_api, markup

PUBLIC_API = ("predict", "flag")


@dataclass(frozen=True)
class Tab:
    name: str
    title: str
    for_visitors: bool


TABS = (
    Tab("text", "Text", for_visitors=True),
    Tab("image", "Text + image", for_visitors=True),
    Tab("label", "Label a file", for_visitors=False),
    Tab("benchmark", "Benchmark", for_visitors=False),
    Tab("annotate", "Annotate", for_visitors=True),
    Tab("train", "Train", for_visitors=False),
)


def hide_owners_tabs() -> str:
    """CSS that shows the owner's tabs only to the owner, and on the bare local address."""
    buttons = ", ".join(f'[data-tab-id="{tab.name}"]' for tab in TABS if not tab.for_visitors)
    return f".gradio-container:not(:has(.role-owner, .is-local)) #tabs :is({buttons}) {{ display: none; }}"


def on_open(handler: Callable[..., Any], inputs: Any = None, outputs: Any = None, **options: Any) -> Any:
    """Run `handler` each time the tab that is being built is shown, after a reload too. Returns Gradio's event."""
    tab = get_render_context()
    while not (isinstance(tab, gr.Tab) and tab.elem_id in {f"tab-{each.name}" for each in TABS}):
        tab = tab.parent
    return tab.select(handler, inputs, outputs, **{"show_progress": "hidden", "trigger_mode": "always_last"} | options)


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
        import_module(f"sarcdemo.ui.{tab.name}").build()
