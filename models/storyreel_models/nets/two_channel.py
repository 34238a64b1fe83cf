"""A story from two channels: its pictures, and similar stories (Li and Li 2019, eq. 1 to 4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from storyreel_models.nets.story_words import END, PAD, StoryWords

State = Tensor | tuple[Tensor, Tensor]
"""A GRU's or an LSTM's."""

_CELLS = {"gru": nn.GRU, "lstm": nn.LSTM}
_FIRST, _MIDDLE, _LAST = range(3)


class TwoChannelConfig(BaseModel, frozen=True):
    """The defaults are the paper's XE-TG-top1."""

    cell: Literal["gru", "lstm"] = "gru"
    picture_size: int = 2048
    embedding_size: int = 512
    hidden_size: int = 512
    dropout: float = 0.5
    sees_pictures: bool = True
    evidence_stories: int = 1
    attention: bool = False
    glac: bool = False
    """GLACNet's design: a picture is joined with its context, and the decoder's state outlives a sentence."""
    tied_words: bool = False
    """Eq. 4's matrix is a projection onto the word embeddings, which needs less data."""
    copying: bool = False
    """Attention also raises the chance of the very words that it rests on."""
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Encoded:
    """What the decoder is given. Every field starts with (stories, photos), or with (sentences,)."""

    given: Tensor
    """The text encoder's last output and the picture encoder's, joined."""
    memory: Tensor
    """(..., evidence words, hidden): the text encoder's outputs."""
    memory_words: Tensor

    def __getitem__(self, index: Tensor | tuple[int | Tensor, ...]) -> "Encoded":
        return Encoded(self.given[index], self.memory[index], self.memory_words[index])


def padded(sentences: Sequence[Sequence[int]]) -> Tensor:
    longest = max(map(len, sentences), default=1)
    rows = [[*ids, *[PAD] * (longest - len(ids))] for ids in sentences]
    return torch.tensor(rows, dtype=torch.long).view(len(rows), longest)


def _run_on(rnn: nn.Module, inputs: Tensor, real: Tensor) -> Tensor:
    """Runs over each row's `real` inputs as if the padding between them were not there.

    `real` is (rows, ...). `inputs` and the result are (real ones, size), in its order.
    """
    lengths = real.flatten(1).sum(dim=1)
    joined = torch.arange(int(lengths.max()), device=real.device) < lengths[:, None]
    outputs: Tensor = rnn(inputs.new_zeros(*joined.shape, inputs.shape[-1]).index_put((joined,), inputs))[0]
    return outputs[joined]


class PictureEncoder(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, config: TwoChannelConfig) -> None:
        super().__init__()
        size, self.glac = config.hidden_size, config.glac
        self.register_buffer("centre", torch.zeros(config.picture_size))
        self.register_buffer("spread", torch.ones(()))
        self.project = nn.Linear(config.picture_size, size)
        self.places = nn.Parameter(torch.zeros(3, size))
        self.rnn = _CELLS[config.cell](size, size // 2, batch_first=True, bidirectional=True)
        self.join = nn.Linear(2 * size if config.glac else size, size)
        self.dropout = nn.Dropout(config.dropout)

    def standardise_to(self, pictures: Tensor) -> None:
        """Unit vectors of pictures differ too little from each other to be learned from as they are."""
        self.centre.copy_(pictures.mean(dim=0))
        self.spread.copy_((pictures - self.centre).std())

    def forward(self, pictures: Tensor) -> Tensor:
        """(stories, photos, picture size) to (stories, photos, hidden)."""
        places = [_FIRST, *[_MIDDLE] * (pictures.shape[1] - 2), _LAST] if pictures.shape[1] > 1 else [_MIDDLE]
        local = self.dropout(self.project((pictures - self.centre) / self.spread)) + self.places[places]
        context = self.rnn(local)[0]
        return torch.relu(
            self.join(torch.cat([context, local], dim=-1)) if self.glac else local + self.join(context)
        )


class TextEncoder(nn.Module):
    """Reads each evidence story a sentence after another, and keeps its state between them."""

    def __init__(self, config: TwoChannelConfig) -> None:
        super().__init__()
        self.rnn = _CELLS[config.cell](config.embedding_size, config.hidden_size, batch_first=True)
        self.connect = nn.Linear(config.hidden_size, config.hidden_size)
        self.ranks = nn.Parameter(torch.zeros(config.evidence_stories, config.hidden_size))

    def forward(self, embedded: Tensor, real: Tensor) -> Tensor:
        """`real` is (stories, evidence stories, photos, words), and `embedded` has its real words only."""
        read = self.connect(_run_on(self.rnn, embedded, real.flatten(0, 1)))
        outputs = torch.tanh(read + self.ranks.to(read).index_select(0, real.nonzero()[:, 1]))
        return outputs.new_zeros(*real.shape, outputs.shape[-1]).index_put((real,), outputs)


class TwoChannel(nn.Module):
    def __init__(self, config: TwoChannelConfig) -> None:
        super().__init__()
        self.config, self.words = config, StoryWords(config.words)
        size, embedding = config.hidden_size, config.embedding_size
        self.embedding = nn.Embedding(len(self.words), embedding)
        nn.init.normal_(self.embedding.weight, std=embedding**-0.5)
        self.dropout = nn.Dropout(config.dropout)
        self.picture_encoder = PictureEncoder(config) if config.sees_pictures else None
        self.text_encoder = TextEncoder(config) if config.evidence_stories else None
        channels = config.sees_pictures + bool(config.evidence_stories)
        self.decoder = _CELLS[config.cell](embedding + channels * size, size, batch_first=True)
        attended = 2 * size if config.attention else size
        self.output = nn.Linear(attended, embedding if config.tied_words else len(self.words))
        self.copy_gate = nn.Linear(attended, 1) if config.copying else None

    def encode(self, pictures: Tensor, evidence: Tensor) -> Encoded:
        """(stories, photos, picture size), and word ids as (stories, evidence stories, photos, words)."""
        given = []
        memory = pictures.new_zeros(*evidence.shape, self.config.hidden_size)
        if self.text_encoder:
            real = evidence != PAD
            memory = self.text_encoder(self._embedded(evidence[real]), real)
            last = memory[evidence == END].view(*evidence.shape[:3], -1)
            given.append(last.mean(dim=1))
        if self.picture_encoder:
            given.append(self.picture_encoder(pictures))
        by_photo = (each.transpose(1, 2).flatten(2, 3) for each in (memory, evidence))
        return Encoded(torch.cat(given, dim=-1), *by_photo)

    def forward(self, encoded: Encoded, previous: Tensor) -> Tensor:
        """The logits after each word of `previous`, (stories, photos, words), that is not padding."""
        real = previous != PAD
        written = real.any(dim=-1)
        encoded, words = encoded[written], real[written]
        given = encoded.given.index_select(0, words.nonzero()[:, 0])
        inputs = torch.cat([self._embedded(previous[real]), given], dim=-1)
        states = _run_on(self.decoder, inputs, real if self.config.glac else words)
        return self._logits(states, encoded, words)

    def step(self, encoded: Encoded, previous: Tensor, state: State | None) -> tuple[Tensor, State]:
        """`forward` for one word of each of (sentences,)."""
        inputs = torch.cat([self._embedded(previous), encoded.given], dim=-1)
        states, after = self.decoder(inputs[:, None], state)
        real = torch.ones_like(previous[:, None], dtype=torch.bool)
        return self._logits(states[:, 0], encoded, real), after

    def _embedded(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.embedding(words) * self.config.embedding_size**0.5)
        return embedded

    def _logits(self, states: Tensor, encoded: Encoded, real: Tensor) -> Tensor:
        """Eq. 2 to 4. `states` has a row for each true place of `real`, (sentences, words)."""
        if self.config.attention:
            queries = states.new_zeros(*real.shape, states.shape[-1]).index_put((real,), states)
            scores = queries @ encoded.memory.mT
            weights = scores.masked_fill(encoded.memory_words[:, None] == PAD, -torch.inf).softmax(dim=-1)
            states = torch.cat([(weights @ encoded.memory)[real], states], dim=-1)
        logits: Tensor = self.output(self.dropout(states))
        if self.config.tied_words:
            logits = nn.functional.linear(logits, self.embedding.weight)
        if self.copy_gate:
            gains = self.copy_gate(states).exp() * weights[real]
            logits = logits.float().scatter_add_(1, encoded.memory_words[real.nonzero()[:, 0]], gains.float())
        return logits
