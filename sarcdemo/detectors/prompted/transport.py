"""One HTTP request through either SDK, with a time limit on the whole of it and its failures in one form."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from types import ModuleType
from typing import Any


class ServerError(Exception):
    """An error that the server sent. Its words may quote the key, so they stay out of `str` and tracebacks."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str]) -> None:
        super().__init__(f"HTTP {status}")
        body = body[0] if isinstance(body, list) and body else body  # Gemini's is in a list
        body = body.get("error") or body if isinstance(body, dict) else body
        self.fields: dict[str, Any] = body if isinstance(body, dict) else {"message": body}
        self.status, self.headers = status, headers
        metadata = self.fields.get("metadata")  # OpenRouter passes on its provider's words here
        passed_on = metadata.get("raw", "") if isinstance(metadata, dict) else ""
        self.words = " ".join(f"{self.fields.get('message') or body or 'no reason given'} {passed_on}".split())

    @property
    def clues(self) -> str:
        """Its codes and words, in lower case, for telling the kinds of error apart."""
        codes = [str(self.fields.get(name, "")) for name in ("code", "type", "error_code", "details")]
        return " ".join([*codes, self.words]).lower()


def fetch_json(sdk: ModuleType, request: Callable[[], AbstractContextManager[Any]], seconds: float) -> Any:
    """Fetch a response's JSON body. Raises TimeoutError, ConnectionError, ServerError, or ValueError if not JSON.

    The SDKs time each read, not the call, so the request runs in a thread that can be left behind.
    """
    outcome: Future[Any] = Future()
    deadline = time.monotonic() + seconds

    def run() -> None:
        try:
            outcome.set_result(_read(sdk, request, deadline))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _read(sdk: ModuleType, request: Callable[[], AbstractContextManager[Any]], deadline: float) -> Any:
    try:
        with request() as response:
            content = _content(response, deadline)
    except sdk.APIStatusError as error:
        raise ServerError(error.status_code, error.body, error.response.headers) from None
    except sdk.APITimeoutError:
        raise TimeoutError from None
    except sdk.APIConnectionError:
        raise ConnectionError from None
    body = json.loads(content)
    # OpenRouter sends its provider's errors inside HTTP 200.
    for part in (body, *(body.get("choices") or ())):
        if part.get("error") or part.get("finish_reason") == "error":
            sent = part.get("error") or {"message": "the reply ended in an error"}
            code = str(sent.get("code")) if isinstance(sent, dict) else ""
            raise ServerError(int(code) if code.isdecimal() else 502, sent, response.headers)
    return body


def _content(response: Any, deadline: float) -> bytes:
    chunks = []
    with suppress(Exception):  # the SDKs do not wrap what their HTTP library raises here
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline:
                break
            chunks.append(chunk)
        else:
            return b"".join(chunks)
    raise TimeoutError if time.monotonic() > deadline else ConnectionError
