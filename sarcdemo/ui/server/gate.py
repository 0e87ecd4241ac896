"""Works out who sent each request, and keeps visitors off the routes that are not for them."""

import ipaddress
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sarcdemo.core import digest
from sarcdemo.errors import SarcdemoError, one_line
from sarcdemo.settings import on_space
from sarcdemo.settings.sharing import OWNER
from sarcdemo.ui.server import accounts
from sarcdemo.ui.server.access import Visitor, without_paths
from sarcdemo.ui.server.rates import Rates

BROWSER_COOKIE = "sarcdemo_browser"
VISITOR_BODY_BYTES = 1_000_000
STATIC = ("/assets/", "/static/", "/theme.css", "/favicon.ico")
PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip", "tailscale-")

# A list of what is allowed, so that a route that Gradio adds later starts closed. Uploads and files are not on it.
VISITOR_ROUTES = re.compile(
    r"/(|config|manifest\.json|robots\.txt|sign-in|sign-out|picture|v1/predict|logout|login/huggingface|login/callback"
    r"|study/[^/]*|gradio_api/(info|openapi\.json|app_id|startup-events|cancel|reset|queue/(join|data|status)"
    r"|(heartbeat|run|api|call)(/[\w-]+)+))/?"
)


class Gate:
    """ASGI middleware that leaves the Visitor in `request.state.visitor`. `owner_password` may be the token."""

    def __init__(self, app: ASGIApp, *, shared: bool, owner_password: str | None) -> None:
        self.app = app
        self.shared = shared
        self.owner_password = owner_password
        self.rates = Rates()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", "")) or "/"
        if scope["type"] == "lifespan" or path.startswith(STATIC):
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if path == "/" and "token" in request.query_params:
            return await self._sign_in_by_address(request)(scope, receive, send)
        browser = request.cookies.get(BROWSER_COOKIE) or secrets.token_urlsafe(24)
        try:
            visitor = self._identify(request, browser)
        except SarcdemoError as error:
            return await _error(path, without_paths(one_line(error)), 500)(scope, receive, send)
        if not visitor.is_owner and (refusal := _refusal(request, path, visitor)):
            return await refusal(scope, receive, send)
        request.state.visitor, request.state.owner_password = visitor, self.owner_password

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and BROWSER_COOKIE not in request.cookies:
                MutableHeaders(scope=message).append("set-cookie", accounts.cookie(request, BROWSER_COOKIE, browser))
            await send(message)

        return await self.app(scope, receive, send_with_cookie if path == "/" else send)

    def _identify(self, request: HTTPConnection, browser: str) -> Visitor:
        address = _address(request)
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_the_owners(offered, address):
            return Visitor(accounts.owner_id(), address, self.rates, OWNER, is_owner=True)
        if not _is_from_another_local_page(request) and (account := accounts.signed_in(request, self.owner_password)):
            return Visitor(account.id, address, self.rates, account.name, account.is_owner, signed_in=True)
        if BROWSER_COOKIE in request.cookies:  # by it alone, so a reviewer is the same person after a restore
            known_by: list[str | None] = [browser]
        else:  # scripts, and browsers that refuse cookies, are known by where they are
            known_by = [accounts.secret(), address, request.headers.get("user-agent")]
        is_local = not self.shared and _is_from_this_machine(request)
        return Visitor(f"visitor-{digest(known_by)[:16]}", address, self.rates, is_local=is_local)

    def _is_the_owners(self, offered: str, address: str) -> bool:
        """Check a password or token. Once an address has guessed wrong too often, nothing it sends is compared."""
        if not self.owner_password or self.rates.has_reached("guesses", address, accounts.TRIES_PER_MINUTE):
            return False
        if secrets.compare_digest(offered.encode(), self.owner_password.encode()):
            return True
        self.rates.count("guesses", {address: accounts.TRIES_PER_MINUTE})
        return False

    def _sign_in_by_address(self, request: HTTPConnection) -> Response:
        """Turn `?token=` into a cookie, and take it out of the address before anyone copies that."""
        token = request.query_params["token"]
        if not self._is_the_owners(token, _address(request)):
            return RedirectResponse("sign-in", 303)
        rest = request.url.remove_query_params("token").query
        return accounts.sign_in_as(request, OWNER, token, f"./?{rest}" if rest else "./")


def _error(path: str, message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status) if path.startswith("/v1/") else PlainTextResponse(message, status)


def _refusal(request: HTTPConnection, path: str, visitor: Visitor) -> Response | None:
    if not VISITOR_ROUTES.fullmatch(path):
        return _error(path, visitor.refusal, 403)
    if path != "/picture":  # which has its own limit
        if "transfer-encoding" in request.headers and not on_space():
            return _error(path, "Send the request with a Content-Length.", 411)
        if int(request.headers.get("content-length", 0)) > VISITOR_BODY_BYTES:
            return _error(path, f"The request is larger than {VISITOR_BODY_BYTES:,} bytes. Shorten it.", 413)
    return None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def _is_from_this_machine(request: HTTPConnection) -> bool:
    """Whether the request came straight from the page or a script on this machine.

    The address is not enough: tunnels, proxies and any site open in the owner's browser connect from 127.0.0.1 too.
    """
    headers = request.headers
    host = headers.get("host", "")
    try:
        own_name = is_loopback(urlsplit(f"//{host}").hostname)
        own_page = urlsplit(headers.get("origin", f"//{host}")).netloc == host
    except ValueError:
        return False
    proxied = any(name.startswith(PROXY_HEADERS) for name in headers) or request.scope.get("http_version") == "1.0"
    return bool(request.client and is_loopback(request.client.host)) and own_name and own_page and not proxied


def _is_from_another_local_page(request: HTTPConnection) -> bool:
    """Whether a page on another port of this machine sent the request, other than by following a link.

    Cookies ignore ports, and Gradio trusts every page on this machine with them.
    """
    headers = request.headers
    follows_link = request.scope.get("method") == "GET" and headers.get("sec-fetch-mode") == "navigate"
    return headers.get("sec-fetch-site") == "same-site" and not follows_link and is_loopback(request.url.hostname)


def _address(request: HTTPConnection) -> str:
    """Return the client's IP address. Uvicorn reads X-Forwarded-For from a local proxy, but not from a Space's."""
    if on_space():
        for hop in reversed(request.headers.get("x-forwarded-for", "").split(",")):
            try:
                if ipaddress.ip_address(hop.strip()).is_global:
                    return hop.strip()
            except ValueError:
                break
    return request.client.host if request.client else ""
