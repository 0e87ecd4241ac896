"""Many API calls at once, with retries that back off together and can be cancelled."""

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from sarcdemo import progress
from sarcdemo.detectors.prompted.faults import Fault, diagnose
from sarcdemo.detectors.prompted.protocols import Client
from sarcdemo.detectors.prompted.replies import Reply
from sarcdemo.detectors.prompted.templates import Chat
from sarcdemo.errors import SarcdemoError, UnavailableError

FIRST_WAIT_SECONDS = 0.5
LONGEST_BACK_OFF_SECONDS = 30
FAILED_POSTS_IN_A_ROW = 20  # then the server is taken to be down

Arrival = tuple[int, Reply | Fault | Exception | None]


class Caller:
    def __init__(self, client: Client, concurrency: int) -> None:
        self.client = client
        self.concurrency = concurrency
        self._started = False
        self._answered = 0
        self._quiet_until = 0.0  # after a rate limit, no thread calls before this time

    def stream(self, chats: Sequence[Chat]) -> Iterator[list[tuple[int, Reply]]]:
        """At most `concurrency` calls are in flight or not yet consumed, so a kill loses no more than that."""
        arrivals: SimpleQueue[Arrival] = SimpleQueue()
        stop = threading.Event()

        def work(position: int) -> None:
            try:
                arrivals.put((position, self._call(chats[position], stop)))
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

    def _call(self, chat: Chat, stop: threading.Event) -> Reply | Fault | None:
        """None when it was stopped first."""
        failures, wait, answered = 0, 0.0, self._answered
        while self._wait(wait, stop):
            began = time.perf_counter()
            try:
                reply = self.client.send(chat)
            except SarcdemoError:
                raise
            except Exception as error:  # the SDK's, or any that a malformed answer causes
                failure = error
            else:
                self._answered += 1
                return replace(reply, seconds=time.perf_counter() - began)
            # Outside the handler, or a traceback would also show the SDK's error, which may quote the key.
            fault = diagnose(failure, self.client, has_picture=any(turn.picture for turn in chat))
            if fault.rate_limit and self._answered > answered:
                failures, answered = 0, self._answered  # others get through, so this one only lost a race for the quota
            if failures >= fault.retries:
                return fault
            wait = min(FIRST_WAIT_SECONDS * 2**failures, LONGEST_BACK_OFF_SECONDS) if fault.wait is None else fault.wait
            if fault.rate_limit:
                self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
            failures, wait = failures + 1, wait * random.uniform(1, 1.5)
        return None

    def _wait(self, seconds: float, stop: threading.Event) -> bool:
        stop.wait(seconds)
        while (left := self._quiet_until - time.monotonic()) > 0 and not stop.wait(left):
            pass
        return not stop.is_set()


def _next_arrivals(arrivals: SimpleQueue[Arrival]) -> list[Arrival]:
    """Wait for one, hearing a cancel meanwhile, and take the others that are there too."""
    while True:
        with suppress(Empty):
            return [arrivals.get(timeout=0.1), *(arrivals.get() for _ in range(arrivals.qsize()))]
        progress.check()
