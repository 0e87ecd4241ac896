"""A user's own prompt: a [prompts.NAME] table in the settings, or the owner's box on the page."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from sarcdemo.core import MODES, Mode
from sarcdemo.core.modes.custom import CustomMode, CustomTemplate, check_template
from sarcdemo.core.modes.mode import REASONING_TOKENS
from sarcdemo.settings.section import Section

MAX_TEMPLATE_CHARACTERS = 20_000


def _check_name(name: str) -> str:
    if name in MODES:
        raise ValueError(f"{name} is a built-in mode. Give your prompt another name")
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise ValueError("name it with up to 40 letters, digits, hyphens and underscores")
    return name


PromptName = Annotated[str, AfterValidator(_check_name)]
TemplateText = Annotated[str, Field(max_length=MAX_TEMPLATE_CHARACTERS), AfterValidator(check_template)]


class Prompt(Section):
    template: TemplateText
    labels: tuple[str, ...] = ("Sarcastic", "Non-sarcastic")  # as the model is to write them, the sarcastic one first
    first_calls: tuple[TemplateText, ...] = ()
    reasons: bool = False
    demonstrations: bool = False
    new_tokens: int | None = Field(default=None, ge=1, le=2048)

    @field_validator("labels")
    @classmethod
    def _can_be_told_apart(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        words = sorted(label.strip().casefold() for label in labels)
        if len(words) != 2 or not all(re.search(r"[^\W_]", word) for word in words):
            raise ValueError('give the two replies as words, the sarcastic one first, such as "Yes" and "No"')
        if words[1].startswith(words[0]):
            raise ValueError("one is the start of the other, so a reply could mean either. Choose other words")
        return tuple(label.strip() for label in labels)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.demonstrations and (self.reasons or self.first_calls):
            raise ValueError("a demonstration shows only a label, so it cannot go with reasons or first_calls")
        asks_for_labels = all(label.casefold() in self.template.casefold() for label in self.labels)
        if "labels" not in self.model_fields_set and not asks_for_labels and not self.demonstrations:
            raise ValueError(
                'the template does not name the replies "Sarcastic" and "Non-sarcastic". '
                'Ask for those, or give the two that it asks for as its labels, such as "Yes" and "No"'
            )
        return self

    def mode(self, name: str) -> Mode:
        writes_at_length = self.reasons or self.first_calls
        return CustomMode(
            name,
            name,
            "a custom prompt",
            CustomTemplate(self.template, labels=self.labels),
            first_calls=tuple(map(CustomTemplate, self.first_calls)),
            takes_demonstrations=self.demonstrations,
            reasons=self.reasons,
            new_tokens=self.new_tokens or (REASONING_TOKENS if writes_at_length else Mode.new_tokens),
        )
