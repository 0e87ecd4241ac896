"""`headline`: the LoRA paper's zero-shot baseline, which sorts headlines into Sarcasm and News."""

from sarcdemo.core.modes.mode import Mode, Template

HEADLINE = Mode(
    "headline",
    "Headline",
    "sarcasm or news?",
    Template(
        "Sort a headline into one of two classes.\n"
        "Sarcasm: it mocks its subject, with irony, exaggeration or an absurd claim told with a straight face.\n"
        "News: it reports an event or a view in earnest, and means what it says.\n"
        "Reply with one word: Sarcasm or News.",
        subject="Headline",
        labels=("Sarcasm", "News"),
    ),
    takes_pictures=False,
    new_tokens=10,
    sincere_word="news",
    unparsed_as_sincere=True,
)
