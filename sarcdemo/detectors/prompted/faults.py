"""What a failed call means: stop the run, try again, or give this post a status."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from sarcdemo.core import Status
from sarcdemo.detectors.prompted.protocols import Client
from sarcdemo.detectors.prompted.servers import NO_KEY, AccountError, Server
from sarcdemo.errors import UnavailableError

LONGEST_WAIT_SECONDS = 300

_NO_CREDIT = re.compile("insufficient_quota|credit balance|billing_(hard_limit|not_active|error)")
_POLICY = re.compile("content[_ ](filter|policy|management)|invalid_prompt|moderation")
_PICTURE = re.compile("image|multimodal|multi-modal|vision")
_TOO_LONG = re.compile("context[_ ](length|size|window)|too long|too large")


@dataclass(frozen=True)
class Fault:
    message: str
    status: Status = "error"
    retries: int = 0
    wait: float | None = None  # the seconds that the server asked for
    rate_limit: bool = False
    server_down: bool = False  # no fault of this post's


def diagnose(error: Exception, client: Client, *, has_picture: bool) -> Fault:
    """Raises UnavailableError when no other post could succeed either."""
    server, api = client.server, client.api
    if isinstance(error, client.sdk.APITimeoutError):
        message = f"{server.host} did not answer in {api.timeout_seconds:g} s. Try again, or raise api.timeout_seconds."
        return Fault(message, retries=min(api.retries, 1), server_down=True)  # a call that timed out may be billed
    if isinstance(error, client.sdk.APIConnectionError):
        message = f"Cannot reach {server.host}. Check the address, the network and that the server is running."
        return Fault(message, retries=api.retries, server_down=True)
    if isinstance(error, client.sdk.APIStatusError):
        return _by_status(error, server, api.retries, has_picture)
    message = f"{server.host} sent no answer in the {server.protocol} protocol's form. Check the base URL."
    return Fault(message, server_down=True)


def _by_status(error: Any, server: Server, retries: int, has_picture: bool) -> Fault:
    status, said = error.status_code, _words_of(error, server)
    clues = f"{getattr(error, 'code', '')} {error.type} {said}".lower()
    if status == 401:  # its words are not shown, since they quote part of the key
        raise AccountError(f"{server.host} rejected the API key. {server.key_cure}", server.account)
    if status == 402 or _NO_CREDIT.search(clues):
        message = f"The account at {server.host} is out of credit. Add credit, then run it again."
        raise AccountError(message, server.account)
    if status in (400, 403) and _POLICY.search(clues):
        return Fault(f"{server.host} blocked this post under its content policy.", "refused")
    if has_picture and status in (400, 404, 415, 422, 500) and _PICTURE.search(clues) and "support" in clues:
        return Fault(f"{server.model} did not take the picture ({said}). Choose a vision model.", "unsupported")
    if status == 403:
        raise UnavailableError(f"{server.host} denied access to {server.model} ({said}). {server.key_cure}")
    if status == 404:
        raise UnavailableError(
            f"{server.host} has no model {server.model!r} ({said}). Check the name and the base URL."
        )
    wait = _retry_after(error.response.headers)
    if status == 429:
        if wait and wait > LONGEST_WAIT_SECONDS:
            raise UnavailableError(f"{server.host} is rate-limited for {wait / 60:.0f} minutes. Run it again then.")
        message = f"{server.host} is rate-limiting calls. Try again later, or lower api.concurrency."
        return Fault(message, retries=retries, wait=wait, rate_limit=True, server_down=True)
    if status in (408, 409) or status >= 500:
        message = f"{server.host} failed with HTTP {status} ({said}). Try again later."
        return Fault(message, retries=retries, wait=wait and min(wait, LONGEST_WAIT_SECONDS), server_down=True)
    if getattr(error, "param", None) == "reasoning_effort":
        raise UnavailableError(f"{server.model} rejected api.reasoning_effort ({said}). Change or remove it.")
    if status == 413 or _TOO_LONG.search(clues):
        cure = "Shorten the post, use fewer demonstrations, or lower api.max_output_tokens."
        return Fault(f"The prompt is too long for {server.model} ({said}). {cure}")
    return Fault(f"{server.host} rejected the request with HTTP {status} ({said}). Check the model and [api] settings.")


def _words_of(error: Any, server: Server) -> str:
    body = error.body
    for name in ("error", "message"):
        body = body.get(name, body) if isinstance(body, dict) else body
    said = " ".join(str(body or "no reason given").split())
    if server.key != NO_KEY and len(server.key) > 5:  # a shorter one is a placeholder, and part of many words
        said = said.replace(server.key, "[key]")
    return re.sub(r"\b(sk|org)-[\w*.-]+", "[hidden]", said)[:200].rstrip(".")


def _retry_after(headers: Any) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
