"""Where an API model is, and which key may go there."""

import os
from dataclasses import dataclass, field
from typing import cast
from urllib.parse import urlsplit

from sarcdemo.core import digest
from sarcdemo.errors import InputError, UnavailableError
from sarcdemo.settings import settings
from sarcdemo.settings.llms import Endpoint, Protocol, is_web_address

VENDORS: dict[Protocol, tuple[str, str]] = {
    "openai": ("OpenAI", "https://api.openai.com/v1"),
    "anthropic": ("Anthropic", "https://api.anthropic.com"),
}
NO_KEY = "no-key"  # given none, an SDK would take the owner's from the environment


class AccountError(UnavailableError):
    """A bad key, or no credit: every other model on that account would fail too."""

    def __init__(self, message: str, account: str = "") -> None:
        super().__init__(message)
        self.account = account


@dataclass(frozen=True)
class Server:
    protocol: Protocol
    base_url: str
    model: str
    key: str = field(repr=False)
    key_cure: str  # what to do when the server turns the key down
    owners_account: bool = False  # the SDK may add the organisation and headers that the environment sets
    unavailable: str | None = None
    sees_pictures: bool = True
    revision: str = ""
    concurrency: int | None = None

    @property
    def host(self) -> str:
        """The host and port, without any password that the address holds."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def account(self) -> str:
        """A hash of the address and the key, which all the models on one account share."""
        return digest([self.base_url, self.key])


def locate(name: str, visitors_key: str | None) -> Server:
    """Find a model's server and key. A visitor's key goes to its own vendor alone, and rules out the owner's."""
    visitors_key = (visitors_key or "").strip()
    if endpoint := settings().endpoints.get(name):
        return _at_endpoint(name, endpoint, visitors_key)
    family, _, model = name.partition("/")
    if not model.strip():
        raise InputError(f"{name!r} names no model. Write it as {family}/MODEL.")
    return _at_vendor(cast(Protocol, family), model, visitors_key)


def vendor_of(key: str) -> Protocol:
    return "anthropic" if key.strip().startswith("sk-ant-") else "openai"


def _at_vendor(protocol: Protocol, model: str, visitors_key: str) -> Server:
    vendor, default_url = VENDORS[protocol]
    url_variable, key_variable = f"{protocol.upper()}_BASE_URL", f"{protocol.upper()}_API_KEY"
    base_url = _variable(url_variable) or default_url
    if not is_web_address(base_url):
        raise InputError(f"{url_variable} is not a whole address. Set it to one such as {default_url}.")
    if visitors_key:
        key = visitors_key if vendor_of(visitors_key) == protocol else ""
        cure = f"Enter a valid {vendor} key."
        problem = _fault_in(key, cure) if key else f"The key that you entered is not for {vendor}. {cure}"
    else:
        key = _variable(key_variable) or (_variable("ANTHROPIC_AUTH_TOKEN") if protocol == "anthropic" else "")
        cure = f"Set {key_variable} to a valid key."
        problem = _fault_in(key, cure) if key else f"Needs an {vendor} key. Set {key_variable} and start again."
    return Server(protocol, base_url.rstrip("/"), model, key, cure, not visitors_key, problem)


def _at_endpoint(name: str, endpoint: Endpoint, visitors_key: str) -> Server:
    variable = endpoint.api_key_variable
    key, problem = NO_KEY, None
    cure = f"Set {variable} to a valid key." if variable else f"Set api_key_variable under [endpoints.{name}]."
    if variable and visitors_key:
        problem = f"{name} runs on its owner's key only. Clear the key that you entered."
    elif variable:
        key = _variable(variable)
        problem = _fault_in(key, cure) if key else f"Needs a key. Set {variable} and start again."
    return Server(
        endpoint.protocol,
        endpoint.base_url.rstrip("/"),
        endpoint.model,
        key,
        cure,
        unavailable=problem,
        sees_pictures=endpoint.sees_pictures,
        revision=endpoint.revision,
        concurrency=endpoint.concurrency,
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _fault_in(key: str, cure: str) -> str | None:
    """Say why a key cannot go in a header, if so. The HTTP library's own complaint would quote the key."""
    fits_a_header = key.isascii() and key.isprintable() and " " not in key
    return None if fits_a_header else f"The key has spaces or other characters that no key has. {cure}"
