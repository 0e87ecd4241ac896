"""What a failed call means: stop the run, try again, or give this post a status."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from sarcdemo.core import Status
from sarcdemo.detectors.prompted.servers import NO_KEY, AccountError, Server
from sarcdemo.detectors.prompted.transport import ServerError
from sarcdemo.errors import UnavailableError
from sarcdemo.settings.llms import Api

LONGEST_WAIT_SECONDS = 300

_BAD_KEY = re.compile("api[_ ]key[_ ](not valid|invalid|expired)|invalid_api_key")
_NO_CREDIT = re.compile("insufficient_quota|credit balance|billing_(hard_limit|not_active|error|required|unavailable)")
_SPENT_LIMIT = re.compile("spend(ing)?[_ ](limit|cap)|usage[_ ]limit")
_ON_HOLD = re.compile(
    "organization_on_hold|account_deactivated|(account|organization) (has been|is) (disabled|suspended)"
)
_DAILY_LIMIT = re.compile("perday|per-day")
_NO_MODEL = re.compile("model_(not_found|decommissioned)|(invalid|unknown|not a valid)[_ ]model")
_OUTPUT_LIMIT = "output limit was reached"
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
    suspect: bool = False  # the request was turned down, for its post or for something that every request has


def diagnose(error: Exception, server: Server, api: Api, *, has_picture: bool) -> Fault:
    """Classify a failed call. Raises UnavailableError when no other post could succeed either."""
    if isinstance(error, TimeoutError):
        message = f"{server.host} did not answer in {api.timeout_seconds:g} s. Try again, or raise api.timeout_seconds."
        return Fault(message, retries=min(api.retries, 1), server_down=True)  # a call that timed out may be billed
    if isinstance(error, ConnectionError):
        message = f"Cannot reach {server.host}. Check the address, the network and that the server is running."
        return Fault(message, retries=api.retries, server_down=True)
    if isinstance(error, ServerError):
        _check_account(error, server)
        return _by_status(error, server, api.retries, has_picture)
    message = f"{server.host} sent no answer in the {server.protocol} protocol's form. Check the base URL."
    return Fault(message, server_down=True)


def is_free(error: Exception) -> bool:
    """Whether the server turned the request down before any work. Any other failure may be charged for."""
    if not isinstance(error, ServerError) or _OUTPUT_LIMIT in error.clues:
        return False
    return error.status in (503, 529) or (error.status < 500 and error.status != 408)


def _check_account(error: ServerError, server: Server) -> None:
    account = f"The account at {server.host}"
    if error.status == 401 or _BAD_KEY.search(error.clues):  # its words are not shown: they quote part of the key
        message = f"{server.host} rejected the API key. {server.key_cure}"
    elif error.status == 402 or _NO_CREDIT.search(error.clues):
        message = f"{account} is out of credit. Add credit, then run it again."
    elif _SPENT_LIMIT.search(error.clues):
        message = f"{account} has reached its spending limit. Raise the limit there, then run it again."
    elif _ON_HOLD.search(error.clues):
        message = f"{account} is on hold. Take it up with the vendor, or use another account's key."
    else:
        return
    raise AccountError(message, server.account)


def _by_status(error: ServerError, server: Server, retries: int, has_picture: bool) -> Fault:
    status, said, clues = error.status, _words_of(error, server), error.clues
    if status in (400, 403) and _POLICY.search(clues):
        return Fault(f"{server.host} blocked this post under its content policy.", "refused")
    if has_picture and status in (400, 404, 415, 422, 500) and _PICTURE.search(clues) and "support" in clues:
        return Fault(f"{server.model} did not take the picture ({said}). Choose a vision model.", "unsupported")
    if status == 403:
        raise UnavailableError(f"{server.host} denied access to {server.model} ({said}). {server.key_cure}")
    if status == 404 or _NO_MODEL.search(clues):
        raise UnavailableError(
            f"{server.host} has no model {server.model!r} ({said}). Check the name and the base URL."
        )
    wait = _retry_after(error)
    if status == 429 and "request too large" not in clues:
        if _DAILY_LIMIT.search(clues):
            raise UnavailableError(
                f"{server.host} allows no more calls to {server.model} today. Run it again tomorrow."
            )
        if wait and wait > LONGEST_WAIT_SECONDS:
            raise UnavailableError(f"{server.host} is rate-limited for {wait / 60:.0f} minutes. Run it again then.")
        message = f"{server.host} is rate-limiting calls. Try again later, or lower api.concurrency."
        return Fault(message, retries=retries, wait=wait, rate_limit=True, server_down=True)
    if status in (408, 409) or (status >= 500 and status != 501):
        message = f"{server.host} failed with HTTP {status} ({said}). Try again later."
        return Fault(message, retries=retries, wait=wait and min(wait, LONGEST_WAIT_SECONDS), server_down=True)
    if _OUTPUT_LIMIT in clues:
        return Fault(said, "truncated")
    if error.fields.get("param") == "reasoning_effort" or "reasoning_effort" in clues:
        raise UnavailableError(f"{server.model} rejected api.reasoning_effort ({said}). Change or remove it.")
    if status == 413 or _TOO_LONG.search(clues):
        cure = "Shorten the post, use fewer demonstrations, or lower api.max_output_tokens."
        return Fault(f"The prompt is too long for {server.model} ({said}). {cure}", suspect=True)
    message = f"{server.host} rejected the request with HTTP {status} ({said}). Check the model and [api] settings."
    return Fault(message, suspect=True)


def _words_of(error: ServerError, server: Server) -> str:
    said = error.words
    if server.key != NO_KEY and len(server.key) > 5:  # a shorter one is a placeholder, and part of many words
        said = said.replace(server.key, "[key]")
    return re.sub(r"\b(sk|org)-[\w*.-]+", "[hidden]", said)[:200].rstrip(".")


def _retry_after(error: ServerError) -> float | None:
    headers = error.headers
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    in_body = re.search(r"retrydelay\W+(\d+(\.\d+)?)s", error.clues)  # Gemini's way
    return float(in_body[1]) if in_body else None
