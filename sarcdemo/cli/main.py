"""The `sarcdemo` command."""

import io
import logging
import signal
import sys
from collections.abc import Callable

import typer

from sarcdemo.cli import (
    annotations,
    clean,
    deploy,
    evaluate,
    export,
    jobs,
    label,
    listings,
    predict,
    serve,
    study,
    train,
)
from sarcdemo.errors import Cancelled, InputError, one_line

# In the order of --help. Each module imports what is slow inside its commands.
COMMANDS: tuple[Callable[[typer.Typer], None], ...] = (
    serve.register,
    predict.register,
    label.register,
    evaluate.register,
    train.register,
    export.register,
    annotations.register,
    study.register,
    listings.register,
    jobs.register,
    clean.register,
    deploy.register,
)


def build() -> typer.Typer:
    app = typer.Typer(
        help="Compare, benchmark and correct sarcasm detectors.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for register in COMMANDS:
        register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. It exits with 1 when the work failed or 2 for bad input, and one plain line says why."""
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that is not UTF-8 must not lose a whole result
        sys.stdout.reconfigure(errors="backslashreplace")
    before = signal.signal(signal.SIGTERM, _cancel)
    try:
        build()(arguments, prog_name="sarcdemo")
    except Cancelled:
        _fail("Cancelled. Run the same command again to go on from here.", 1)
    except Exception as error:
        logging.getLogger(__name__).info("The command failed", exc_info=True)
        _fail(one_line(error), 2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)


def _cancel(*_: object) -> None:
    """Stop as Ctrl-C does, so that answers are saved and half-written files are removed."""
    raise Cancelled


def _fail(message: str, status: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(status)
