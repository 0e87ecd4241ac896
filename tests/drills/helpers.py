"""What the drills share."""

import json
import re
import sys
from contextlib import contextmanager

import pytest

PAGE = 4096
FRESH = {"Connection": "close"}  # on a slow machine, the server may drop an idle connection just as it is reused
CURE = "Free some space on that disk, then try again."


@contextmanager
def disk_full(room=0):
    """Make the kernel refuse this process any write past `room` bytes into a file. It needs no privileges."""
    resource = pytest.importorskip("resource")
    limits, no_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # an import would leave half a .pyc behind
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = no_bytecode


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def run(http, name, *data):
    """Call a handler outside the queue, and return its value or its error."""
    reply = http.post(f"gradio_api/run/{name}", json={"data": data}, headers=FRESH).json()
    return reply.get("error") or reply["data"][0]


def ask(http, name, *data):
    """Join the queue, and return where the answer will be."""
    reply = http.post(f"gradio_api/call/{name}", json={"data": data}, headers=FRESH).raise_for_status()
    return f"gradio_api/call/{name}/{reply.json()['event_id']}"


def answer(http, address):
    """Return a queued handler's last value, or its error."""
    last = json.loads(http.get(address, headers=FRESH, timeout=180).text.strip().rpartition("\ndata: ")[2])
    return last["error"] if isinstance(last, dict) else last[0]


def compare(http, text, detectors=("baseline/never",)):
    """Compare as the page does, and return the token that flags a verdict."""
    parts = answer(http, ask(http, "compare_post", text, "", {"detectors": detectors}))
    return re.search('data-case="(.*?)"', str(parts))[1]


def flag(http, token, **details):
    return run(http, "flag_verdict", token, 0, {"label": "sarcastic", **details})
