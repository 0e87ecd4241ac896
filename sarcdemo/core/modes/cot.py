"""`cot`: the model reasons before it answers, and so do its demonstrations."""

from sarcdemo.core.modes.mode import ANSWER_CUE, ANSWER_LINE, REASONING_TOKENS, TASK, Chat, Mode, Template
from sarcdemo.core.post import SARCASTIC, Example

_STEPS = (
    'one short sentence after "Said:" for what the words say, and one after "Implied:" for what the situation implies'
)
_PROMPT = Template(
    f'{TASK} Reason first: {_STEPS}; then "Clash:" and yes or no, for whether the two clash. {ANSWER_LINE}',
    cue="Reasoning:",
)


class ChainOfThought(Mode):
    def answer(self, example: Example) -> str:
        clash = f"Clash: {'yes' if example.label == SARCASTIC else 'no'}."
        return f"{example.reasoning or ''} {clash}\n{ANSWER_CUE} {example.label}".lstrip()

    def explanation(self, example: Example) -> Chat:
        request = f"The post below is {example.label}. Explain why: {_STEPS}. Write nothing else."
        return [Template(request, cue="Explanation:").question(example.post, first=True)]

    def reasoning_in(self, explanation: str) -> str:
        return explanation.partition("Clash:")[0]


COT = ChainOfThought(
    "cot",
    "Chain of thought",
    "reasons first",
    _PROMPT,
    takes_demonstrations=True,
    reasons=True,
    new_tokens=REASONING_TOKENS,
)
