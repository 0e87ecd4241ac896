"""Many API calls at once, with retries that back off together and can be cancelled."""

import random
import threading
import time
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import Empty, SimpleQueue

from sarcdemo import progress
from sarcdemo.core.modes.mode import Chat, Turn
from sarcdemo.detectors.prompted.budget import Budget, current_budget
from sarcdemo.detectors.prompted.faults import Fault, diagnose, is_free
from sarcdemo.detectors.prompted.protocols import Client
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.detectors.prompted.transport import ServerError
from sarcdemo.errors import SarcdemoError, UnavailableError
from sarcdemo.settings import price_of

FIRST_WAIT_SECONDS = 0.5
LONGEST_BACK_OFF_SECONDS = 30
FAILED_POSTS_IN_A_ROW = 20  # then the server is taken to be down
REJECTED_POSTS_IN_A_ROW = 5  # then a request with no post in it shows whether the posts are at fault
NO_POST = [Turn("user", "Reply with the word OK.")]
# Upper bounds, for reserving a call's worst cost.
MOST_TOKENS_A_PICTURE = 5_000
MOST_TOKENS_A_MESSAGE = 16
MOST_TOKENS_A_CALL = 128  # a server's own system prompt

Arrival = tuple[int, Reply | Fault | Exception | None]


class Caller:
    def __init__(self, name: str, client: Client, concurrency: int) -> None:
        self.name = name  # the detector's, which its price goes by
        self.client = client
        self.concurrency = concurrency
        self._started = False
        self._answered = 0
        self._rejected_posts = count(1)  # since the last answer
        self._quiet_until = 0.0  # after a rate limit, no thread calls before this time

    def stream(self, chats: Sequence[Chat]) -> Iterator[list[tuple[int, Reply]]]:
        """Yield replies as they arrive. At most `concurrency` are in flight or unread: the most that a kill loses."""
        arrivals: SimpleQueue[Arrival] = SimpleQueue()
        stop, budget = threading.Event(), current_budget()

        def work(position: int) -> None:
            try:
                arrivals.put((position, self._ask(chats[position], budget, stop)))
            except Exception as error:
                stop.set()
                arrivals.put((position, error))

        sent = pending = failed_in_a_row = 0
        fatal: Exception | None = None
        try:
            while True:
                # The very first call goes alone: it finds a bad key or a rejected parameter for all the others.
                window = self.concurrency if self._started else 1
                while sent < len(chats) and pending < window and not stop.is_set():
                    threading.Thread(target=work, args=(sent,), daemon=True).start()  # Ctrl-C must not wait for it
                    sent, pending = sent + 1, pending + 1
                if not pending:
                    break
                group = []
                for position, outcome in _next_arrivals(arrivals):
                    pending -= 1
                    if isinstance(outcome, Exception):
                        fatal = fatal or outcome
                    elif isinstance(outcome, Reply):
                        failed_in_a_row = 0
                        group.append((position, outcome))
                    elif outcome:
                        failed_in_a_row += outcome.server_down
                        group.append((position, Reply(failure=outcome.status, message=outcome.message)))
                        if failed_in_a_row >= FAILED_POSTS_IN_A_ROW and not stop.is_set():
                            fatal = UnavailableError(f"{failed_in_a_row} posts in a row failed: {outcome.message}")
                            stop.set()
                if group:  # also while stopping, since the calls that were in flight are paid for
                    self._started = True
                    yield group
        finally:
            stop.set()
        if fatal:
            raise fatal

    def _ask(self, chat: Chat, budget: Budget | None, stop: threading.Event) -> Reply | Fault | None:
        outcome = self._call(chat, budget, stop)
        if isinstance(outcome, Fault) and outcome.suspect and next(self._rejected_posts) == REJECTED_POSTS_IN_A_ROW:
            control = self._call(NO_POST, budget, stop)
            if isinstance(control, Fault) and control.suspect:
                raise UnavailableError(f"Every request fails, whatever the post: {control.message}")
        return outcome

    def _call(self, chat: Chat, budget: Budget | None, stop: threading.Event) -> Reply | Fault | None:
        """Send a request, and again while that may help. None when it was stopped first."""
        client = self.client
        failures, wait, answered, rejected = 0, 0.0, self._answered, client.rejected()
        while self._wait(wait, stop) and (outcome := self._send(chat, rejected, budget, stop)):
            if isinstance(outcome, Reply):
                self._answered, self._rejected_posts = self._answered + 1, count(1)
                return outcome
            if isinstance(outcome, ServerError) and (blamed := client.blamed(outcome, rejected)):
                rejected, wait = rejected | blamed, 0
                continue
            fault = diagnose(outcome, client.server, client.api, has_picture=any(turn.picture for turn in chat))
            if fault.rate_limit and self._answered > answered:
                failures, answered = 0, self._answered  # others get through, so this one only lost a race for the quota
            if failures >= fault.retries:
                return fault
            wait = min(FIRST_WAIT_SECONDS * 2**failures, LONGEST_BACK_OFF_SECONDS) if fault.wait is None else fault.wait
            if fault.rate_limit:
                self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
            failures, wait = failures + 1, wait * random.uniform(1, 1.5)
        return None

    def _send(
        self, chat: Chat, rejected: Set[str], budget: Budget | None, stop: threading.Event
    ) -> Reply | Exception | None:
        """Send one request within the budget. A failure is returned, since its traceback might quote the key."""
        settle = charged = None
        if budget:
            worst = price_of(self.name, _most_input_tokens(chat), self.client.api.max_output_tokens)
            if not (settle := budget.reserve(self.name, worst or 0, stop)):
                return None
        began = time.perf_counter()
        try:
            reply = self.client.send(chat, rejected)
            if settle and reply.input_tokens and reply.output_tokens is not None:
                charged = price_of(self.name, reply.input_tokens, reply.output_tokens)
            return replace(reply, seconds=time.perf_counter() - began)
        except SarcdemoError:
            raise
        except Exception as error:  # the server's, or any that a malformed answer causes
            charged = 0 if is_free(error) else None
            return error
        finally:
            if settle:
                settle(charged)

    def _wait(self, seconds: float, stop: threading.Event) -> bool:
        stop.wait(seconds)
        while (left := self._quiet_until - time.monotonic()) > 0 and not stop.wait(left):
            pass
        return not stop.is_set()


def _most_input_tokens(chat: Chat) -> int:
    """Bound a request's input tokens. No tokenizer makes more than one token of a byte."""
    pictures = sum(turn.picture is not None for turn in chat)
    text = sum(len(turn.text.encode()) + MOST_TOKENS_A_MESSAGE for turn in chat)
    return MOST_TOKENS_A_CALL + text + pictures * MOST_TOKENS_A_PICTURE


def _next_arrivals(arrivals: SimpleQueue[Arrival]) -> list[Arrival]:
    """Wait for one, hearing a cancel meanwhile, and take the others that are there too."""
    while True:
        with suppress(Empty):
            return [arrivals.get(timeout=0.1), *(arrivals.get() for _ in range(arrivals.qsize()))]
        progress.check()
