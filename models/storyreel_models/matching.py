"""Clips and sentences in the trained space, where the nearest sentence is the one to say."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.nets.checkpoint import load_network, save_network
from storyreel_models.nets.encoder import Encoders, EncodersConfig
from storyreel_models.nets.resbrnn import ResBRNN, ResBRNNConfig
from storyreel_models.vectors import Vectors

_SENTENCES_AT_ONCE = 4096


class Matcher(nn.Module):
    """Every result is of unit length. Without a ResBRNN it is the paper's EMB."""

    def __init__(self, encoders: Encoders, resbrnn: ResBRNN | None = None) -> None:
        super().__init__()
        self.encoders, self.resbrnn = encoders, resbrnn

    @classmethod
    def load(cls, bundle_folder: Path) -> "Matcher":
        return cls(
            load_network(bundle_folder, "encoders", EncodersConfig, Encoders),
            load_network(bundle_folder, "resbrnn", ResBRNNConfig, ResBRNN),
        )

    def save(self, bundle_folder: Path) -> None:
        save_network(bundle_folder, "encoders", self.encoders.config, self.encoders)
        if self.resbrnn:
            save_network(bundle_folder, "resbrnn", self.resbrnn.config, self.resbrnn)

    def forward(self, stories: Sequence[Sequence[Vectors]]) -> Tensor:
        """Each story's clips, each in the light of the others, as (clips of all stories, size)."""
        clips = self.encoders.clips([clip for story in stories for clip in story])
        if self.resbrnn is None:
            return clips
        lengths = torch.tensor([len(story) for story in stories])
        padded = pad_sequence(list(clips.tensor_split(lengths.cumsum(0)[:-1])), batch_first=True)
        in_context: Tensor = self.resbrnn(padded, lengths)
        return in_context[torch.arange(padded.shape[1]) < lengths[:, None]]

    def clips(self, clips: Sequence[Vectors]) -> Vectors:
        """One story's clips in order, each as its frames' vectors. A photo is a clip of one frame."""
        return self.stories([clips])

    @torch.no_grad()
    def stories(self, stories: Sequence[Sequence[Vectors]]) -> Vectors:
        """`clips` for many stories at once, one after another."""
        return _array(self(stories))

    @torch.no_grad()
    def sentences(self, sentences: NDArray[Any]) -> Vectors:
        """From the backbone's vectors, or in the paper's recipe from word numbers."""
        batches = torch.split(torch.tensor(sentences), _SENTENCES_AT_ONCE)
        return _array(torch.cat([self.encoders.sentences(batch) for batch in batches]))

    @torch.no_grad()
    def frames(self, frames: Vectors) -> Vectors:
        """What the Narrator reads: the clip encoder's output at each frame of a whole video."""
        return _array(self.encoders.clip.states(torch.tensor(frames, device=self.encoders.device)))


def _array(tensor: Tensor) -> Vectors:
    return tensor.cpu().numpy()
