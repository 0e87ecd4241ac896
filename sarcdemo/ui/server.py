"""Starts and stops the page's web server."""

import errno
import os
import secrets
import signal
import socket
import threading
from dataclasses import dataclass

import gradio as gr
from starlette.middleware import Middleware

from sarcdemo.errors import InputError
from sarcdemo.settings import home, on_space, settings
from sarcdemo.settings.sharing import owner_password
from sarcdemo.storage import backup
from sarcdemo.ui import accounts, page, uploads, zero_gpu
from sarcdemo.ui.gate import Gate, is_loopback
from sarcdemo.ui.markup import FOLDER
from sarcdemo.ui.theme import theme

DEFAULT_PORT = 7860
PRIVATE_QUEUE_SIZE = 5_000
CALLS_PER_HANDLER = 8
SESSIONS = 1_000  # each holds a copy of the page's layout, and each comparison starts one
UPLOAD_BYTES = 2_000_000_000  # only the owner can upload; each reader has a limit of its own
# Otherwise its first request stalls the server to look for a plotting window, and each one recounts all before it.
QUIET_GRADIO = {"MPLBACKEND": "agg", "GRADIO_ANALYTICS_CACHE_FREQUENCY": str(10**12)}


@dataclass(frozen=True)
class Server:
    page: gr.Blocks
    url: str
    made_up_password: str | None  # the owner's, when the page is shared and none was set

    def close(self) -> None:
        self.page.close(verbose=False)
        backup.stop()


def start(host: str | None = None, port: int | None = None, *, share: bool = False) -> Server:
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if on_space() else "127.0.0.1")
    port = _claim(host, _port_from_environment() if port is None else port)
    share = share or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    home()
    sharing = settings().sharing
    sharing.passwords()  # a mistake in them should stop the start, not the first visitor
    behind_proxy = bool(owner_password() or os.environ.get("GRADIO_ROOT_PATH"))
    shared = share or on_space() or behind_proxy or not is_loopback(host)
    made_up = secrets.token_urlsafe(12) if shared and not owner_password() and not on_space() else None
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
    gate = Middleware(Gate, shared=shared, owner_password=owner_password() or made_up)
    _, url, share_url = blocks.launch(
        server_name=f"[{host}]" if ":" in host and "[" not in host else host,
        server_port=port,
        share=share,
        app_kwargs={"middleware": [gate], "routes": [*accounts.ROUTES, uploads.ROUTE]},
        theme=theme(),
        head=f"<style>{_sources('css')}</style><script>{_sources('js')}</script>",
        favicon_path=FOLDER / "icon.svg",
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
    )
    return Server(blocks, share_url or url, made_up)


def serve(host: str | None = None, port: int | None = None, *, share: bool = False) -> None:
    """Until Ctrl-C or SIGTERM, after which the last annotations are backed up."""
    server = start(host, port, share=share)
    stopped = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: stopped.set())
    print(f"sarcdemo is running at {server.url} (Ctrl-C stops it)", flush=True)
    if server.made_up_password:
        print(
            f"Everyone is a visitor here. Sign in as 'owner' with the password {server.made_up_password}, "
            "or set SARCDEMO_OWNER_PASSWORD to one that lasts.",
            flush=True,
        )
    while not stopped.wait(0.5):
        pass
    server.close()


def _sources(extension: str) -> str:
    files = sorted(FOLDER.rglob(f"*.{extension}"), key=lambda path: (path.stem != "base", path))
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def _port_from_environment() -> int:
    port = os.environ.get("GRADIO_SERVER_PORT") or str(DEFAULT_PORT)
    if not port.isdecimal():
        raise InputError(f"GRADIO_SERVER_PORT is {port!r}. Set it to a number.")
    return int(port)


def _claim(host: str, port: int) -> int:
    """Gradio would print a traceback, or move to another port unasked. Port 0 gives any free one."""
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
