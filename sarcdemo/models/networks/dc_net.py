"""DC-Net (Liu et al., 2022), which reads a text's sentiment words and its other words in separate channels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from sarcdemo.models.networks.model import BiLstm, WordModel
from sarcdemo.models.networks.spec import NetworkSpec

POLARITIES = NEUTRAL, POSITIVE, NEGATIVE = range(3)


class Channel(nn.Module):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.encoder = BiLstm(spec)
        self.join = nn.Sequential(nn.Linear(2 * self.encoder.size, self.encoder.size), nn.ReLU())
        self.polarity = nn.Linear(self.encoder.size, 1)


class DcNet(WordModel):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.lexicon = dict.fromkeys(spec.positive_words, POSITIVE) | dict.fromkeys(spec.negative_words, NEGATIVE)
        self.encoder = BiLstm(spec)
        self.literal, self.implied = Channel(spec), Channel(spec)
        self.head = nn.Linear(2 * self.encoder.size, 1)

    def word_id(self, word: str) -> int:
        """Pack a word's polarity into its id, so that a sentiment word outside the vocabulary still counts as one."""
        return super().word_id(word) * len(POLARITIES) + self.lexicon.get(word, NEUTRAL)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.heads(ids, mask)[:, 0]

    def heads(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Give each row three logits: it is sarcastic, its literal sentiment is positive, and its implied one is."""
        words, sentiment = ids // len(POLARITIES), ids % len(POLARITIES) != NEUTRAL
        whole = self.read(self.encoder, words, mask)
        joined, polarities = [], []
        for channel, chosen in ((self.literal, sentiment), (self.implied, ~sentiment)):
            vector = self.read(channel.encoder, *select(words, mask, chosen))
            joined.append(channel.join(torch.cat([vector, whole], 1)))
            polarities.append(channel.polarity(vector))
        return torch.cat([self.head(torch.cat(joined, 1)), *polarities], 1)

    def loss(self, targets: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(self.heads(ids, mask), head_targets(targets, ids), reduction="sum")


def select(words: Tensor, mask: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Keep each row's chosen words, in order, with their mask. A row that has none keeps all of its words."""
    chosen = chosen & mask.bool()
    chosen = torch.where(chosen.any(1, keepdim=True), chosen, mask.bool())
    order = chosen.long().argsort(dim=1, descending=True, stable=True)[:, : int(chosen.sum(1).max())]
    return words.take_along_dim(order, 1), chosen.take_along_dim(order, 1)


def head_targets(sarcastic: Tensor, ids: Tensor) -> Tensor:
    """Give the three heads' targets. The literal one comes from counting words, and sarcasm implies its opposite."""
    polarity = ids % len(POLARITIES)
    literal = ((polarity == POSITIVE).sum(1) >= (polarity == NEGATIVE).sum(1)).float()
    return torch.stack([sarcastic, literal, (literal - sarcastic).abs()], 1)
