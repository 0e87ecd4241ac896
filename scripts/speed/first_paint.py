"""Times the page's first paint beside an empty Gradio app's: `python scripts/speed/first_paint.py [--runs N]`.

Each run starts a new process and a browser with an empty cache, and waits until the app's text box is on screen.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

EMPTY_APP = "import gradio as gr\nwith gr.Blocks() as app:\n    gr.Textbox()\napp.launch()"
APPS = {"empty Gradio app": ["-c", EMPTY_APP], "sarcdemo": [str(Path(__file__).parents[2] / "app.py")]}
# Stamped in the page, since Playwright's own polling is too coarse.
STAMP = """(function look() {
    if (document.querySelector("textarea")?.offsetParent) window.paintedAt = performance.now();
    else requestAnimationFrame(look);
})()"""


def measure(browser: Browser, arguments: list[str]) -> tuple[float, float]:
    """Return the seconds until the server listens, and from then until the paint."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home, browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(STAMP)
        settings = {"GRADIO_SERVER_PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False", "SARCDEMO_HOME": home}
        began = time.perf_counter()
        app = subprocess.Popen([sys.executable, *arguments], env=os.environ | settings, stdout=subprocess.DEVNULL)
        try:
            while not is_listening(port):
                if app.poll() is not None:
                    sys.exit("The app did not start.")
                time.sleep(0.02)
            listening = time.perf_counter() - began
            page.goto(f"http://127.0.0.1:{port}/", wait_until="commit")
            return listening, page.wait_for_function("window.paintedAt", timeout=120_000).json_value() / 1000
        finally:
            app.kill()
            app.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    times: dict[str, list[tuple[float, float, float]]] = {name: [] for name in APPS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(runs):
            for name, arguments in APPS.items():
                start, load = measure(browser, arguments)
                times[name].append((start, load, start + load))
    empty, ours = ([median(column) for column in zip(*times[name], strict=True)] for name in APPS)
    print(f"| median of {runs} | {' | '.join(APPS)} | ratio |\n| --- | --- | --- | --- |")
    for step, peer, own in zip(("server start", "page load to paint", "command to paint"), empty, ours, strict=True):
        print(f"| {step} | {peer:.2f} s | {own:.2f} s | {own / peer:.2f} |")


if __name__ == "__main__":
    main()
