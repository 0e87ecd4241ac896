"""Names that have moved."""

from sarcdemo.core import Estimate
from sarcdemo.settings import price_of

__all__ = ["Estimate", "price_of"]
