"""Who may call which handler.

Every handler is the owner's alone unless it is marked `@public`. `guard` enforces that for all of them at once, before
their inputs are read, and turns a SarcdemoError into a toast: a handler simply raises InputError.

    @public
    def vote(label: str, request: gr.Request) -> str:
        visitor = visitor_of(request)  # .id, .name, .is_owner, .signed_in, .annotator(typed_name)

Only the owner may use Gradio's upload and file routes, so show a visitor pictures with `markup.picture`.
"""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from typing import Any, TypeVar

import gradio as gr
from gradio.components.api_component import Api
from gradio.state_holder import SessionState
from gradio_client.utils import is_file_obj_with_meta, traverse

from sarcdemo.annotation.flags import Annotator
from sarcdemo.errors import NoRoomError, SarcdemoError, is_out_of_room, one_line
from sarcdemo.settings import settings
from sarcdemo.ui.server.rates import Rates

Handler = TypeVar("Handler", bound=Callable[..., Any])

OWNERS_ONLY = "Only the owner may do this. Sign in as the owner at the top of the page."
HOW_TO_GET_IN = "Open the address with a token that `sarcdemo serve` printed, or sign in with that token."
SIGN_IN_FIRST = "Sign in at the top of the page first."
NO_ROOM = "The server's disk is full. Ask the owner of this page to free some space, then try again."
ASK_THE_OWNER = "Something on the server is missing or damaged. Tell the owner of this page, whose log has the details."
PATH = re.compile(r"(?<![\w/:.<])(~|\.\.?)?/[\w.]|\b[A-Za-z]:[\\/]|\\\\\w")  # the start of one, on any system
PEOPLE_PER_ADDRESS = 10  # an office shares one address, but dropping a cookie must not lift a limit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visitor:
    """Whoever made a request, the owner included."""

    id: str  # the same across reloads and restarts, and no secret
    address: str
    rates: Rates
    name: str = ""  # the account's, once signed in
    is_owner: bool = False
    signed_in: bool = False
    is_local: bool = False  # on a private page, from this machine or a tunnel that looks like it: no proof of owning it

    @property
    def refusal(self) -> str:
        """The message for a visitor who asks for something of the owner's."""
        return f"Only the owner may do this. {HOW_TO_GET_IN}" if self.is_local else OWNERS_ONLY

    def fit_to_see(self, message: str) -> str:
        return message if self.is_owner else without_paths(message)

    def annotator(self, typed_name: str = "") -> Annotator:
        """Return who this visitor annotates as. Someone with an account cannot write under another name."""
        by_account = self.signed_in and not self.is_owner
        return Annotator(self.id, self.name if by_account else typed_name.strip() or self.name)

    def count(self, what: str, per_minute: int, amount: int = 1) -> None:
        """Count some of `what` against the visitor's rate limit, and raise if they are too many."""
        if not (self.is_owner or self.is_local):
            self.rates.count(what, {self.id: per_minute, self.address: per_minute * PEOPLE_PER_ADDRESS}, amount)


def without_paths(message: str) -> str:
    """Replace a message that names a path with a general one. All of it goes, since a path's end cannot be told."""
    if not PATH.search(message):
        return message
    _tell_the_owner(message)
    return ASK_THE_OWNER


@lru_cache(maxsize=100)  # so that it is logged once
def _tell_the_owner(message: str) -> None:
    log.warning("A visitor met this error: %s", message)


def visitor_of(request: gr.Request) -> Visitor:
    return request.state.visitor


def public(handler: Handler) -> Handler:
    """Let visitors call this handler."""
    handler.is_public = True  # type: ignore[attr-defined]
    return handler


def endpoint(handler: Callable[..., Any], **options: Any) -> None:
    """Let the page's scripts call this handler by its name, with `sarcdemo.call`."""
    gr.api(handler, api_name=handler.__name__, **{"api_visibility": "undocumented", "queue": False} | options)


def is_public(event: Any) -> bool:
    return getattr(event.renderable.fn if event.renderable else event.fn, "is_public", False)


class _ForgetfulSession(SessionState):
    """A session for `endpoint`s that stores no inputs. Gradio's own keeps the last, which may hold an API key."""

    def _update_value_in_config(self, key: int, value: Any) -> None:
        pass


def guard(page: gr.Blocks) -> None:
    """Check rights before every handler, and turn its errors into toasts.

    Every route that runs a handler (the queue, /call, /run, hidden ones too) goes through `process_api`.
    """
    process = page.process_api
    forgetful = cache(lambda: _ForgetfulSession(page))

    async def checked(*, block_fn: Any, request: gr.Request, iterator: Any = None, **arguments: Any) -> Any:
        try:
            if iterator is None:
                _admit(visitor_of(request), block_fn, arguments["inputs"], page)
            if all(isinstance(block, Api) for block in [*block_fn.inputs, *block_fn.outputs]) and not block_fn.targets:
                arguments["state"] = forgetful()
                # Gradio wants every argument, but a script sends only those that there were when it was written.
                given = arguments["inputs"]
                arguments["inputs"] = [*given, *(block.value for block in block_fn.inputs[len(given) :])]
            return await process(block_fn=block_fn, request=request, iterator=iterator, **arguments)
        except NoRoomError as error:
            raise _disk_is_full(error, visitor_of(request)) from None
        except SarcdemoError as error:
            raise _toast(visitor_of(request).fit_to_see(one_line(error))) from None
        except OSError as error:
            if not is_out_of_room(error):
                raise
            raise _disk_is_full(error, visitor_of(request)) from None

    page.process_api = checked


def _admit(visitor: Visitor, event: Any, inputs: list[Any], page: gr.Blocks) -> None:
    if visitor.is_owner:
        return
    sharing = settings().sharing
    if not is_public(event):
        raise _toast(visitor.refusal, visible=not _is_automatic(event, page))
    if sharing.require_sign_in and not visitor.signed_in and not getattr(event.fn, "needs_no_account", False):
        raise _toast(SIGN_IN_FIRST, visible=not _is_automatic(event, page))
    visitor.count("requests", sharing.requests_per_minute)
    traverse(inputs, _refuse_file, is_file_obj_with_meta)


def _refuse_file(_: Any) -> None:
    """Refuse a file among a visitor's inputs, since Gradio would fetch the path or address that it names."""
    raise _toast(OWNERS_ONLY)


def _is_automatic(event: Any, page: gr.Blocks) -> bool:
    """Whether the page itself sent it, in which case a refusal is nothing to tell the visitor about."""
    if event.trigger_after is not None:
        return True
    return any(name in ("load", "tick") or isinstance(page.blocks.get(block), gr.Tab) for block, name in event.targets)


def _disk_is_full(error: Exception, visitor: Visitor) -> gr.Error:
    """Log a full disk for the owner, and return the toast for whoever met it."""
    log.warning(one_line(error))
    return _toast(one_line(error) if visitor.is_owner else NO_ROOM)


def _toast(message: str, *, visible: bool = True) -> gr.Error:
    return gr.Error(escape(message, quote=False), title="Not done", visible=visible, print_exception=False)
