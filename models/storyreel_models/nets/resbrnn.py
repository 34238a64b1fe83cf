"""The Residual Bidirectional RNN, which lets the clips before and after bear on each clip (eq. 3)."""

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, normalize

_GATE_SHARPNESS = 10.0
_MAX_GAIN = 0.25
"""At -0.5 the two directions would cancel the shortcut."""


class ResBRNNConfig(BaseModel, frozen=True):
    size: PositiveInt
    unrelated: float | None = None
    """For a `LikenessGRU`, the cosine up to which clips are unrelated. With none, the unit is the paper's."""
    shortcut: bool = True


class LikenessGRU(nn.Module):
    """A gated unit whose state is a blend of the clips so far, and whose gate sees only how alike they are.

    It knows no subject, so what it learns from sport holds for weddings. A clip that is unrelated to the
    state starts it afresh, so an odd clip or photo comes out exactly as it went in.
    """

    def __init__(self, unrelated: float, gain: float) -> None:
        super().__init__()
        self.unrelated = unrelated
        self.sharpness = nn.Parameter(torch.tensor(1.0))
        self.memory = nn.Parameter(torch.tensor(0.0))
        self.gain = nn.Parameter(torch.tensor(gain))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """Like `nn.GRU`: the outputs (batch, clips, size) and the last state."""
        states = [clips[:, 0]]
        for clip in clips.unbind(dim=1)[1:]:
            likeness = (cosine_similarity(clip, states[-1]) - self.unrelated).relu()
            kept = torch.sigmoid(self.memory) * torch.tanh(_GATE_SHARPNESS * self.sharpness * likeness)
            states.append(torch.lerp(clip, states[-1], kept[:, None]))
        return _MAX_GAIN * torch.tanh(self.gain) * torch.stack(states, dim=1), states[-1]


class ResBRNN(nn.Module):
    """With its shortcut, it starts as the identity."""

    def __init__(self, config: ResBRNNConfig) -> None:
        super().__init__()
        self.config = config
        self.gru: nn.Module
        if config.unrelated is not None:
            self.gru = LikenessGRU(config.unrelated, gain=0.0 if config.shortcut else 1.0)
        else:
            self.gru = nn.GRU(config.size, config.size, batch_first=True)
            if config.shortcut:
                for weights in self.gru.parameters():
                    nn.init.zeros_(weights[2 * config.size :])  # The candidate state's third.

    def forward(self, clips: Tensor, lengths: Tensor) -> Tensor:
        """(stories, clips, size), padded, to unit vectors: m = x + forward + backward, one GRU both ways."""
        places = torch.arange(clips.shape[1])
        mirrored = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
        stories = torch.arange(len(clips))[:, None]
        forward, backward = self.gru(torch.cat([clips, clips[stories, mirrored]]))[0].chunk(2)
        context = forward + backward[stories, mirrored]
        return normalize(clips + context if self.config.shortcut else context, dim=-1)
