"""Starts and stops the page's web server."""

import errno
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass

import gradio as gr
from starlette.middleware import Middleware

from sarcdemo.errors import InputError
from sarcdemo.settings import on_space, settings
from sarcdemo.settings.sharing import owner_password
from sarcdemo.storage import backup
from sarcdemo.ui import json_api, page, participant
from sarcdemo.ui.markup import FOLDER
from sarcdemo.ui.server import accounts, downloads, turns, uploads, zero_gpu
from sarcdemo.ui.server.gate import Gate, is_loopback
from sarcdemo.ui.theme import theme

DEFAULT_PORT = 7860
PRIVATE_QUEUE_SIZE = 5_000
CALLS_PER_HANDLER = 8
OTHER_THREADS = 64  # for flags, reviews and the rest, whatever the comparisons take
SESSIONS = 1_000  # each holds a copy of the page's layout, and each comparison starts one
UPLOAD_BYTES = 2_000_000_000  # only the owner can upload; each reader has a limit of its own
# Otherwise its first request stalls the server to look for a plotting window, and each one recounts all before it.
QUIET_GRADIO = {"MPLBACKEND": "agg", "GRADIO_ANALYTICS_CACHE_FREQUENCY": str(10**12)}


@dataclass(frozen=True)
class Server:
    page: gr.Blocks
    url: str
    token: str | None  # the owner's, unless a password or a Space's sign-in takes its place

    def run_until_stopped(self, announce: Callable[[], None]) -> None:
        """Wait for Ctrl-C or SIGTERM, after which the last annotations are backed up."""
        stopped = threading.Event()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: stopped.set())
        announce()  # only now, since whoever reads it may stop the server at once
        while not stopped.wait(0.5):
            pass
        self.close()

    def close(self) -> None:
        self.page.close(verbose=False)
        backup.stop()


def start(host: str | None = None, port: int | None = None, *, share: bool = False) -> Server:
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if on_space() else "127.0.0.1")
    port = _claim(host, _port_from_environment() if port is None else port)
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    downloads.keep_in_home()
    sharing = settings().sharing
    sharing.passwords()  # a mistake in them should stop the start, not the first visitor
    behind_proxy = bool(owner_password() or os.environ.get("GRADIO_ROOT_PATH"))
    shared = share or on_space() or behind_proxy or not is_loopback(host)
    token = accounts.owner_token()
    for name, value in QUIET_GRADIO.items():
        os.environ.setdefault(name, value)
    zero_gpu.prepare()
    backup.start()
    blocks = page.build()
    blocks.queue(
        api_open=False,
        max_size=sharing.queue_size if shared else PRIVATE_QUEUE_SIZE,
        default_concurrency_limit=CALLS_PER_HANDLER,
    )
    gate = Middleware(Gate, shared=shared, owner_password=owner_password() or token)
    _, url, share_url = blocks.launch(
        server_name=f"[{host}]" if ":" in host and "[" not in host else host,
        server_port=port,
        share=share,
        app_kwargs={
            "middleware": [gate],
            "routes": [*accounts.ROUTES, uploads.ROUTE, json_api.ROUTE, participant.ROUTE],
        },
        theme=theme(),
        head=f"<style>{_sources('css')}{page.hide_owners_tabs()}</style><script>{_sources('js')}</script>",
        favicon_path=FOLDER / "icon.svg",
        max_threads=turns.COMPARISONS_AT_ONCE + OTHER_THREADS,
        state_session_capacity=SESSIONS,
        max_file_size=UPLOAD_BYTES,
        footer_links=["api"],
        prevent_thread_lock=True,
        quiet=True,
        # Each of these would keep what visitors type, or answer requests that the gate never sees.
        run_history=False,
        enable_monitoring=False,
        mcp_server=False,
        ssr_mode=False,
        num_workers=0,
        pwa=False,
        _frontend=False,  # or Gradio gives its own page three seconds to answer, and fails on a busy machine
    )
    return Server(blocks, share_url or url, token)


def serve(host: str | None = None, port: int | None = None, *, share: bool = False, browser: bool = True) -> None:
    """Start the page, say how its owner gets in, and run until it is stopped."""
    server = start(host, port, share=share)
    lines, address = [f"sarcdemo is running at {server.url} (Ctrl-C stops it)"], server.url
    if server.token:
        address = f"{server.url.rstrip('/')}/?token={server.token}"
        lines.append(f"To use it as its owner, open this address, and keep it to yourself: {address}")

    def announce() -> None:
        print("\n".join(lines), flush=True)
        if browser and sys.stdout.isatty():
            _open_in_browser(address)

    server.run_until_stopped(announce)


def _open_in_browser(address: str) -> None:
    """Open the address in a thread, since some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _sources(extension: str) -> str:
    found = (path for path in FOLDER.rglob(f"*.{extension}") if path.parent.name != "participant")  # a page of its own
    files = sorted(found, key=lambda path: (path.stem != "base", path))
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def _port_from_environment() -> int:
    port = os.environ.get("GRADIO_SERVER_PORT") or str(DEFAULT_PORT)
    if not port.isdecimal():
        raise InputError(f"GRADIO_SERVER_PORT is {port!r}. Set it to a number.")
    return int(port)


def _claim(host: str, port: int) -> int:
    """Check that the port is free, and return it; 0 gives any free one. Gradio would move to another unasked."""
    if not 0 <= port <= 65_535:
        raise InputError(f"There is no port {port}. Choose one from 1 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host.strip("[]"), port), family=family) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from None
        reason = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Check --host and --port.") from None
