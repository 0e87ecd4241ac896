"""Fills a tab in when it is shown."""

from collections.abc import Callable
from typing import Any

import gradio as gr
from gradio.context import get_render_context


def on_open(handler: Callable[..., Any], inputs: Any = None, outputs: Any = None, **options: Any) -> Any:
    """Run `handler` each time the tab that is being built is shown, after a reload too. Returns Gradio's event."""
    tab = get_render_context()
    while not (isinstance(tab, gr.Tab) and tab.parent.elem_id == "tabs"):
        tab = tab.parent
    return tab.select(handler, inputs, outputs, **{"show_progress": "hidden", "trigger_mode": "always_last"} | options)
