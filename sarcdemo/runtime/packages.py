"""The packages that are not built for every machine, and so are left out by requirements.txt on some."""

from importlib.util import find_spec

from sarcdemo.errors import UnavailableError

WHEN_MISSING = {
    "torch": (
        "Local models and training need PyTorch, which is not installed. PyPI has no recent one for Intel Macs: "
        "there, use an API model or an endpoint. Elsewhere, run `pip install torch torchvision`."
    ),
    "bitsandbytes": (
        "An 8-bit model needs bitsandbytes, which is not installed. On a Mac it needs Apple silicon and macOS 14. "
        "Run `pip install bitsandbytes`, or use a model without int8."
    ),
}


def require(package: str) -> None:
    """Raise an error that says what needs this package and how to get it, unless it is installed."""
    if not find_spec(package):
        raise UnavailableError(WHEN_MISSING[package])
