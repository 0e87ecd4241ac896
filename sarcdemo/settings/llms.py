"""Settings for LLMs behind an API."""

from pydantic import NonNegativeFloat, PositiveInt

from sarcdemo.settings.section import Section


class Api(Section):
    concurrency: PositiveInt = 16


class Endpoint(Section):
    base_url: str
    model: str


class Price(Section):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
