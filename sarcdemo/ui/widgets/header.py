"""The top of the page: its name, who is signed in, and whether annotations are safe."""

import gradio as gr

from sarcdemo.settings import on_space, settings
from sarcdemo.storage import backup
from sarcdemo.ui import markup
from sarcdemo.ui.server import accounts
from sarcdemo.ui.server.access import HOW_TO_GET_IN, public, visitor_of

REFRESH_SECONDS = 30  # for the state of the backup


def build(page: gr.Blocks) -> None:
    header = markup.panel(markup.render("header.html", visitor=None), elem_id="header")
    if accounts.offers_hugging_face():
        gr.LoginButton(visible=False)  # its presence makes Gradio add the sign-in routes
    moments = [page.load, gr.Timer(REFRESH_SECONDS).tick] if backup.status().target else [page.load]
    gr.on(moments, show_header, outputs=header, show_progress="hidden", queue=False)


@public
def show_header(request: gr.Request) -> str:
    return markup.render(
        "header.html",
        visitor=visitor_of(request),
        must_sign_in=settings().sharing.require_sign_in,
        how_to_get_in=HOW_TO_GET_IN,
        backup=backup.status(),
        on_space=on_space(),
    )


show_header.needs_no_account = True  # type: ignore[attr-defined]
