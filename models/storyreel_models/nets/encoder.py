"""The GRUs that take a clip and a sentence into one space (eq. 1)."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import BaseModel, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

from storyreel_models.vectors import Vectors

MAX_STEPS = 16
"""A longer clip is read at this many evenly spaced frames."""
NO_WORD = 0


class EncodersConfig(BaseModel, frozen=True):
    frame_size: PositiveInt
    word_size: PositiveInt
    hidden_size: PositiveInt
    dropout: float = 0
    vocabulary_size: NonNegativeInt = 0
    """With none, a sentence is one step, the backbone's vector, and both encoders refine their input."""

    @property
    def residual(self) -> bool:
        return not self.vocabulary_size

    @property
    def size(self) -> int:
        return self.frame_size if self.residual else self.hidden_size


class Encoder(nn.Module):
    """The paper's gives its last hidden state. A residual one starts as the mean of its input."""

    centre: Tensor
    gain: Tensor

    def __init__(self, input_size: int, config: EncodersConfig) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(input_size))
        self.register_buffer("gain", torch.ones(()))
        self.dropout = nn.Dropout(config.dropout)
        self.gru = nn.GRU(input_size, config.hidden_size, batch_first=True)
        self.refinement = nn.Linear(config.hidden_size, input_size) if config.residual else None
        if self.refinement:
            nn.init.zeros_(self.refinement.weight)
            nn.init.zeros_(self.refinement.bias)

    def standardise(self, rows: Tensor) -> None:
        """Shifts and scales what the GRU reads, so that rows like these do not saturate its gates."""
        self.centre.copy_(rows.mean(dim=0))
        self.gain.copy_(0.25 / (rows - rows.mean(dim=0)).std().clamp(min=1e-4))

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        """(batch, steps, input), padded with zeros, to unit vectors (batch, size)."""
        packed = pack_padded_sequence(self._read(steps), lengths, batch_first=True, enforce_sorted=False)
        return self._output(steps.sum(dim=1), self.gru(packed)[1][0])

    def states(self, steps: Tensor) -> Tensor:
        """(steps, input) to (steps, size): the output after each step of one long sequence."""
        return self._output(steps, self.gru(self._read(steps))[0])

    def _read(self, steps: Tensor) -> Tensor:
        read: Tensor = self.dropout((steps - self.centre) * self.gain)
        return read

    def _output(self, shortcut: Tensor, hidden: Tensor) -> Tensor:
        if self.refinement is None:
            return normalize(hidden, dim=-1)
        return normalize(normalize(shortcut, dim=-1) + self.refinement(hidden), dim=-1)


class Encoders(nn.Module):
    def __init__(self, config: EncodersConfig) -> None:
        super().__init__()
        self.config = config
        self.clip = Encoder(config.frame_size, config)
        self.sentence = Encoder(config.word_size, config)
        self.words = None if config.residual else nn.Embedding(config.vocabulary_size, config.word_size)

    @property
    def device(self) -> torch.device:
        return self.clip.centre.device

    def clips(self, clips: Sequence[Vectors]) -> Tensor:
        """Each clip's (frames, frame_size) to (clips, size)."""
        frames = [torch.tensor(_thinned(clip), dtype=torch.float32) for clip in clips]
        lengths = torch.tensor([len(clip) for clip in frames])
        encoded: Tensor = self.clip(pad_sequence(frames, batch_first=True).to(self.device), lengths)
        return encoded

    def sentences(self, sentences: Tensor) -> Tensor:
        """The backbone's vectors, or rows of word numbers padded with `NO_WORD`, to (sentences, size)."""
        if self.words is None:
            steps, lengths = sentences[:, None].to(self.device), torch.ones(len(sentences), dtype=torch.int64)
        else:
            lengths = (sentences != NO_WORD).sum(dim=1)
            steps = self.words(sentences[:, : int(lengths.max())].to(self.device))
        encoded: Tensor = self.sentence(steps, lengths)
        return encoded


def _thinned(frames: Vectors) -> Vectors:
    if len(frames) <= MAX_STEPS:
        return frames
    return frames.take(np.linspace(0, len(frames) - 1, MAX_STEPS).round().astype(np.int64), axis=0)
