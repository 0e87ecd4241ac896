"""SarcasmBench's small supervised networks. Their word vectors are learnt from the training rows alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sarcdemo.models.networks.spec import NetworkSpec
from sarcdemo.models.text_model import Encoded, TextModel

UNKNOWN = 1  # 0 is padding, and the vocabulary starts at 2
FILTER_WIDTHS = (3, 4, 5)


def _max_pool(states: Tensor, lengths: Tensor) -> Tensor:
    """Each feature's maximum over a row's own positions."""
    padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
    return states.masked_fill(padding[..., None], -torch.inf).amax(1)


class TextCnn(nn.Module):
    """The convolutional encoder of Kim, 2014. Wide convolutions let it read a post shorter than a filter."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.size = spec.hidden_size * len(FILTER_WIDTHS)
        self.filters = nn.ModuleList(
            nn.Conv1d(spec.embedding_size, spec.hidden_size, width, padding=width - 1) for width in FILTER_WIDTHS
        )

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        found = [
            _max_pool(convolve(words.mT).relu().mT, lengths + width - 1)
            for convolve, width in zip(self.filters, FILTER_WIDTHS, strict=True)
        ]
        return torch.cat(found, 1)


class Lstm(nn.Module):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.size = spec.hidden_size
        self.lstm = nn.LSTM(spec.embedding_size, spec.hidden_size, batch_first=True)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        return _max_pool(self.lstm(words)[0], lengths)


class BiLstm(nn.Module):
    """Reads both ways with two LSTMs, since torch's two-way one would read the padding before the last word."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.size = 2 * spec.hidden_size
        self.onward, self.backward = Lstm(spec), Lstm(spec)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        mirrored = (lengths[:, None] - 1 - torch.arange(words.shape[1], device=words.device)).clamp(min=0)
        reversed_words = words.take_along_dim(mirrored[..., None], 1)
        return torch.cat([self.onward(words, lengths), self.backward(reversed_words, lengths)], 1)


class AttentionLstm(nn.Module):
    """The attention LSTM of Wang et al., 2016. As in SarcasmBench, the aspect is the mean word vector."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.size = hidden = spec.hidden_size
        self.lstm = nn.LSTM(2 * spec.embedding_size, hidden, batch_first=True)
        self.attention = nn.Sequential(
            nn.Linear(hidden + spec.embedding_size, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
        )
        self.join = nn.Linear(2 * hidden, hidden)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        aspect = (words.sum(1) / lengths[:, None])[:, None].expand_as(words)
        states = self.lstm(torch.cat([words, aspect], 2))[0]
        padding = torch.arange(words.shape[1], device=words.device) >= lengths[:, None]
        weights = self.attention(torch.cat([states, aspect], 2)).masked_fill(padding[..., None], -torch.inf).softmax(1)
        last = states.take_along_dim(lengths[:, None, None] - 1, 1)[:, 0]
        return self.join(torch.cat([(weights * states).sum(1), last], 1)).tanh()


ENCODERS: dict[str, type[nn.Module]] = {
    "textcnn": TextCnn,
    "lstm": Lstm,
    "bilstm": BiLstm,
    "attention-lstm": AttentionLstm,
}


class WordModel(TextModel):
    """A model that reads a text as words, and learns a vector for each."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec = spec
        self.ids = {word: position for position, word in enumerate(spec.vocabulary, UNKNOWN + 1)}
        self.embedding = nn.Embedding(len(spec.vocabulary) + 2, spec.embedding_size)
        nn.init.uniform_(self.embedding.weight, -0.25, 0.25)
        self.dropout = nn.Dropout(spec.dropout)

    def word_id(self, word: str) -> int:
        return self.ids.get(word, UNKNOWN)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        most = self.spec.max_tokens
        return [
            Encoded([self.word_id(word) for word in words[:most] or [""]], len(words) > most)
            for words in map(self.spec.words, texts)
        ]

    def read(self, encoder: nn.Module, ids: Tensor, mask: Tensor) -> Tensor:
        """Turn each row of words into one vector."""
        words = self.dropout(self.embedding(ids)) * mask[..., None]
        return self.dropout(encoder(words, mask.sum(1)))


class Network(WordModel):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__(spec)
        self.encoder = ENCODERS[spec.architecture](spec)
        self.head = nn.Linear(self.encoder.size, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.read(self.encoder, ids, mask))[:, 0]
