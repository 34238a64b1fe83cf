"""The three frozen transformers that turn a picture or a sentence into vectors, as torch modules."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import torch
from torch import Tensor, nn

from storyreel_models.runtime.hub import BACKBONE, WRITER, HubModel, load_pretrained

BACKBONE_SIDE_PX = 224
WRITER_SIDE_PX = 512
SENTENCE_TOKENS = 64


@dataclass(frozen=True, slots=True)
class TowerSpec:
    name: str
    source: HubModel
    build: Callable[[], nn.Module]
    input_shape: tuple[int, ...]
    input_dtype: torch.dtype

    @property
    def ranges_path(self) -> Path:
        """The int8 calibration that ships for this tower, since users have no pictures to make one from."""
        return Path(str(files("storyreel_weights"))) / "calibration" / f"{self.name}.safetensors"


def _normalised(pixels: Tensor, like: nn.Module) -> Tensor:
    """(batch, height, width, RGB) bytes to channels first, from -1 to 1."""
    return pixels.permute(0, 3, 1, 2).to(next(like.parameters()).dtype) / 127.5 - 1


class _BackbonePictures(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = load_pretrained("SiglipVisionModel", BACKBONE, torch.float32)

    def forward(self, pixels: Tensor) -> Tensor:
        pooled: Tensor = self.model(pixel_values=_normalised(pixels, self)).pooler_output
        return pooled


class _BackboneSentences(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = load_pretrained("SiglipTextModel", BACKBONE, torch.float32)

    def forward(self, token_ids: Tensor) -> Tensor:
        pooled: Tensor = self.model(input_ids=token_ids).pooler_output
        return pooled


class _WriterPictures(nn.Module):
    """A picture to the 64 tokens that the writer's language model reads."""

    def __init__(self) -> None:
        super().__init__()
        writer = load_pretrained("SmolVLMForConditionalGeneration", WRITER, torch.float32).model
        self.model, self.connector = writer.vision_model, writer.connector

    def forward(self, pixels: Tensor) -> Tensor:
        # The model's own forward works out positions for padded pictures. Ours are whole squares.
        embeddings = self.model.embeddings
        patches = embeddings.patch_embedding(_normalised(pixels, self)).flatten(2).transpose(1, 2)
        hidden = self.model.encoder(patches + embeddings.position_embedding.weight).last_hidden_state
        tokens: Tensor = self.connector(self.model.post_layernorm(hidden))
        return tokens


BACKBONE_PICTURES = TowerSpec(
    "backbone-pictures", BACKBONE, _BackbonePictures, (BACKBONE_SIDE_PX, BACKBONE_SIDE_PX, 3), torch.uint8
)
BACKBONE_SENTENCES = TowerSpec(
    "backbone-sentences", BACKBONE, _BackboneSentences, (SENTENCE_TOKENS,), torch.int64
)
WRITER_PICTURES = TowerSpec(
    "writer-pictures", WRITER, _WriterPictures, (WRITER_SIDE_PX, WRITER_SIDE_PX, 3), torch.uint8
)
