"""`sarcdemo serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free port. [default: 7860]")] = None,
    share: Annotated[bool, typer.Option("--share", help="Also open a temporary public link through Gradio.")] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page in a browser.")] = False,
) -> None:
    """Start the page."""
    from sarcdemo.ui import launch

    launch.serve(host, port, share=share, browser=not no_browser)


def register(app: typer.Typer) -> None:
    app.command()(serve)
