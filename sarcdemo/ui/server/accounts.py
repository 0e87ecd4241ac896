"""Signing in: with the owner's password, a named account, or Hugging Face on a Space."""

import os
import secrets
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import parse_qs

from filelock import FileLock
from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from sarcdemo.core import digest
from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing
from sarcdemo.settings import home, on_space, settings
from sarcdemo.settings.sharing import OWNER, owner_password
from sarcdemo.ui.markup import render

ACCOUNT_COOKIE = "sarcdemo_account"
SIGN_IN_SECONDS = 30 * 86_400
YEAR_SECONDS = 365 * 86_400
TRIES_PER_MINUTE = 20


@dataclass(frozen=True)
class Account:
    id: str
    name: str
    is_owner: bool


def offers_hugging_face() -> bool:
    return on_space() and bool(os.environ.get("OAUTH_CLIENT_ID"))


def secret() -> str:
    """Return the secret that signs cookies and hides addresses.

    A Space's disk is wiped, so there one of its own secrets stands in.
    """
    return os.environ["OAUTH_CLIENT_SECRET"] if offers_hugging_face() else _cookie_key(home())


def owner_id() -> str:
    """Return the owner's annotator id. Each home has its own, so that a merge does not take two owners for one."""
    return f"{OWNER}-{digest([secret(), OWNER])[:12]}"


def owner_since() -> str | None:
    """Return when this home got its owner's id, or None with Hugging Face sign-in, where all homes share one."""
    if offers_hugging_face():
        return None
    made = (home() / "cookie.key").stat().st_mtime
    return datetime.fromtimestamp(made, UTC).isoformat(timespec="microseconds")


def browser_id(browser_cookie: str) -> str:
    """Derive a visitor's id from their cookie alone, so that a reviewer is the same person after a restore."""
    return f"visitor-{digest([browser_cookie])[:16]}"


def owner_token() -> str | None:
    """Return the token that stands in for SARCDEMO_OWNER_PASSWORD. A Space has none, since its log would show it."""
    return None if owner_password() or on_space() else _secret_in(home() / "owner.token", 24).strip()


def _secret_in(path: Path, size: int) -> str:
    """Read a secret from its file, which is filled with `size` random bytes on first use."""
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(size))
    return path.read_text()


@cache
def _cookie_key(folder: Path) -> str:
    return _secret_in(folder / "cookie.key", 32)


def cookie(request: HTTPConnection, name: str, value: str, seconds: int = YEAR_SECONDS) -> str:
    if on_space():  # shown in a frame on another site
        reach = "SameSite=None; Secure; Partitioned"
    else:
        reach = "SameSite=Lax; Secure" if request.url.scheme == "https" else "SameSite=Lax"
    return f"{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; {reach}"


def signed_in(request: HTTPConnection, owner_secret: str | None) -> Account | None:
    if token := request.cookies.get(ACCOUNT_COOKIE):
        for name, password in _passwords(owner_secret).items():
            try:
                _signer(name, password).loads(token, max_age=SIGN_IN_SECONDS)
            except BadData:
                continue
            return Account(owner_id() if name == OWNER else f"account-{name}", name, name == OWNER)
    oauth = request.scope.get("session", {}).get("oauth_info") if offers_hugging_face() else None
    if not oauth or oauth.get("expires_at", 0) < time.time():
        return None
    name = oauth["userinfo"]["preferred_username"]
    is_owner = name in (os.environ["SPACE_ID"].partition("/")[0], *settings().sharing.owners)
    return Account(f"hf-{name}", name, is_owner)


def _passwords(owner_secret: str | None) -> dict[str, str]:
    return settings().sharing.passwords() | ({OWNER: owner_secret} if owner_secret else {})


def _signer(name: str, password: str) -> URLSafeTimedSerializer:
    """Make the signer of an account's cookies. It depends on the password, so a new one signs everyone out."""
    return URLSafeTimedSerializer(secret(), salt=f"{name}\n{password}")


def sign_in_as(request: HTTPConnection, name: str, password: str, then: str = "./") -> Response:
    """Set the account's cookie and redirect to `then`. The caller has checked the password."""
    token = _signer(name, password).dumps(name)
    return RedirectResponse(then, 303, {"set-cookie": cookie(request, ACCOUNT_COOKIE, token, SIGN_IN_SECONDS)})


async def _sign_in(request: Request) -> Response:
    passwords = _passwords(request.state.owner_password)

    def form(problem: str = "", status: int = 200) -> Response:
        page = render("sign_in.html", problem=problem, accounts=list(passwords), hugging_face=offers_hugging_face())
        return HTMLResponse(page, status)

    if request.method != "POST":
        return form()
    visitor = request.state.visitor
    try:
        visitor.rates.count("tries", {visitor.address: TRIES_PER_MINUTE})
    except SarcdemoError as error:
        return form(str(error), 429)
    fields = parse_qs((await request.body()).decode(errors="replace"))
    name, typed = fields.get("name", [OWNER])[0].strip(), fields.get("password", [""])[0]
    if name not in passwords or not secrets.compare_digest(typed.encode(), passwords[name].encode()):
        return form("That name and password do not match. Check both and try again.", 401)
    return sign_in_as(request, name, passwords[name])


async def _sign_out(request: Request) -> Response:
    request.scope.get("session", {}).pop("oauth_info", None)
    return RedirectResponse("./", 303, {"set-cookie": cookie(request, ACCOUNT_COOKIE, "", 0)})


ROUTES = (Route("/sign-in", _sign_in, methods=["GET", "POST"]), Route("/sign-out", _sign_out, methods=["POST"]))
