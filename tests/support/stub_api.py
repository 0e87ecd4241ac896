"""A loopback server that speaks OpenAI's chat completions and Anthropic's messages, with faults on demand."""

import json
import math
import re
import threading
import time
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

OPENAI_KEY = "sk-stub-owner-openai"
ANTHROPIC_KEY = "sk-ant-stub-owner"
BAD_KEY = "sk-bad-key"  # any key with "bad" in it gets a 401


@dataclass
class Says:
    """A reply. A plain string is short for one."""

    text: str
    stop: str = "end"  # or "length", or "refusal"
    first_token: dict[str, float] | None = None  # the likeliest first tokens' probabilities, the chosen one first
    output_tokens: int = 5
    model: str | None = None  # the one that it reports; by default the one asked for


@dataclass
class Fails:
    status: int
    message: str = "The stub failed on purpose."
    code: str | None = None
    param: str | None = None
    retry_after: float | None = 0  # no wait, to keep tests quick; None leaves the header out


@dataclass
class Raw:
    """A body that is not what the protocol promises."""

    body: str
    content_type: str = "application/json"
    status: int = 200


HANGS = object()  # never answers
DROPS = object()  # closes the connection
TRICKLES = object()  # sends a body of spaces, one at a time, for ever


@dataclass
class Call:
    protocol: str
    headers: dict[str, str] = field(repr=False)
    body: dict

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def parts(self):
        contents = [message["content"] for message in self.body["messages"]]
        return [
            part for each in contents for part in ([{"type": "text", "text": each}] if isinstance(each, str) else each)
        ]

    @property
    def prompt(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def post(self):
        """The text that is asked about, without the instruction and the demonstrations."""
        asked = re.search(r"^(?:Post|Headline): ?(.*)\n\w+:\Z", self.parts[-1]["text"], re.DOTALL | re.MULTILINE)
        return asked[1] if asked else self.parts[-1]["text"]

    @property
    def pictures(self):
        return [part for part in self.parts if part["type"] != "text"]


def by_keyword(call):
    """Sarcastic when the post has "great" or "love" in it, in the words that the mode asks for."""
    sarcastic = bool(re.search("great|love", call.post, re.IGNORECASE))
    if "Headline:" in call.prompt:
        return "Sarcasm" if sarcastic else "News"
    label = "sarcastic" if sarcastic else "non-sarcastic"
    return (
        f"Said: Something.\nImplied: Something else.\nAnswer: {label}"
        if '"Answer:' in call.prompt or "Implied:" in call.prompt
        else label
    )


class StubApi:
    """Set `reply` to an answer or to a function of the Call; `script` queues answers that are used first."""

    def __init__(self):
        self.reply = by_keyword
        self.delay = 0.0
        self.models = None  # the entries at /v1/models, where asking is no Call; None gives a 404
        self.calls = []
        self.most_in_flight = 0
        self._in_flight = 0
        self._script = deque()
        self._held_after = math.inf
        self._closed = False
        self._changed = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        # A port may come round again; the path keeps what a client learnt of one stub from applying to the next.
        self.url = f"http://127.0.0.1:{self._server.server_port}/{uuid.uuid4().hex[:8]}"
        self.openai_url = f"{self.url}/v1"
        self.env = {
            "OPENAI_BASE_URL": self.openai_url,
            "OPENAI_API_KEY": OPENAI_KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": ANTHROPIC_KEY,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *answers):
        self._script.extend(answers)

    def hold_after(self, count):
        """Answer the first `count` calls; later ones are recorded, and wait for `release`."""
        with self._changed:
            self._held_after = count
            self._changed.notify_all()

    def release(self):
        self.hold_after(math.inf)

    def wait_for_calls(self, count, seconds=120):
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.calls) >= count, seconds), f"{len(self.calls)} calls came"

    def answer(self, call):
        with self._changed:
            self.calls.append(call)
            number = len(self.calls)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
            answer = self._script.popleft() if self._script else self.reply
            self._changed.notify_all()
            self._changed.wait_for(lambda: number <= self._held_after or self._closed)
        time.sleep(self.delay)
        if "bad" in call.key:
            answer = Fails(401, f"Incorrect API key provided: {call.key}.", "invalid_api_key")
        elif callable(answer):
            answer = answer(call)
        with self._changed:
            self._changed.wait_for(lambda: answer is not HANGS or self._closed)
            self._in_flight -= 1
        return Says(answer) if isinstance(answer, str) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # tests kill clients in the middle of a call
            super().handle()

    def do_GET(self):
        models = self.server.stub.models
        self._send(404 if models is None else 200, json.dumps({"object": "list", "data": models}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
        protocol = "openai" if self.path.endswith("/chat/completions") else "anthropic"
        call = Call(protocol, {name.lower(): value for name, value in self.headers.items()}, body)
        match answer := self.server.stub.answer(call):
            case Says():
                self._send(200, json.dumps((_completion if protocol == "openai" else _message)(call, answer)))
            case Fails():
                error = {"type": "error", "message": answer.message, "code": answer.code, "param": answer.param}
                self._send(answer.status, json.dumps({"type": "error", "error": error}), answer.retry_after)
            case Raw():
                self._send(answer.status, answer.body, content_type=answer.content_type)
            case _ if answer is TRICKLES:
                self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99999999\r\n\r\n")
                while not self.server.stub._closed:
                    self.wfile.write(b" ")
                    time.sleep(0.01)
            case _:
                self.close_connection = True

    def _send(self, status, body, retry_after=None, content_type="application/json"):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body.encode())))
        if retry_after is not None:
            self.send_header("retry-after", f"{retry_after:g}")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _completion(call, says):
    refused = says.stop == "refusal"
    choice = {
        "index": 0,
        "message": {
            "role": "assistant",
            "content": None if refused else says.text,
            "refusal": says.text if refused else None,
        },
        "finish_reason": "length" if says.stop == "length" else "stop",
    }
    if says.first_token and call.body.get("logprobs"):
        top = [{"token": token, "logprob": math.log(chance)} for token, chance in says.first_token.items()]
        choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
    usage = {"prompt_tokens": 100, "completion_tokens": says.output_tokens, "total_tokens": 100 + says.output_tokens}
    model = says.model or call.body["model"]
    return {"id": "1", "object": "chat.completion", "model": model, "choices": [choice], "usage": usage}


def _message(call, says):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": says.model or call.body["model"],
        "content": [{"type": "text", "text": says.text}] if says.text else [],
        "stop_reason": {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}[says.stop],
        "usage": {"input_tokens": 100, "output_tokens": says.output_tokens},
    }


@pytest.fixture
def stub_api(home, monkeypatch):
    """`openai/ANY` and `anthropic/ANY` reach this server, from subprocesses too. Each reply counts 100 + 5 tokens."""
    with StubApi() as stub:
        for name, value in stub.env.items():
            monkeypatch.setenv(name, value)
        yield stub
