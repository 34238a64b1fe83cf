"""The backbone's two frozen transformers, from a picture or a sentence to vectors, as torch modules."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from storyreel_models.media.picture import BACKBONE_SIDE
from storyreel_models.runtime.hub import BACKBONE, load_pretrained

DIMENSIONS = 768
REGIONS_A_SIDE = 7
SENTENCE_TOKENS = 64


@dataclass(frozen=True, slots=True)
class TowerSpec:
    name: str
    build: Callable[[], nn.Module]
    input_shape: tuple[int, ...]
    input_dtype: torch.dtype


def normalised(pixels: Tensor, like: nn.Module) -> Tensor:
    """(batch, height, width, RGB) bytes to channels first, from -1 to 1."""
    return pixels.permute(0, 3, 1, 2).to(next(like.parameters()).dtype) / 127.5 - 1


def regions(patches: Tensor) -> Tensor:
    """(batch, a square of patches, size), averaged down to a square of regions."""
    side = round(int(patches.shape[1]) ** 0.5)
    shares = nn.functional.adaptive_avg_pool1d(torch.eye(side), REGIONS_A_SIDE).T
    return torch.einsum("ab,cd->acbd", shares, shares).reshape(REGIONS_A_SIDE**2, -1).to(patches) @ patches


class _FixedQueryAttention(nn.Module):
    """`attention` for a query that never changes, which spares a key and a value for every patch."""

    def __init__(self, attention: nn.MultiheadAttention, query: Tensor) -> None:
        super().__init__()
        heads = attention.num_heads
        to_query, to_key, to_value = attention.in_proj_weight.view(3, heads, -1, DIMENSIONS)
        query_bias, _, value_bias = attention.in_proj_bias.view(3, heads, -1)
        queries = (to_query @ query.flatten() + query_bias) / attention.head_dim**0.5
        self.probes = nn.Parameter(torch.einsum("hs,hsd->hd", queries, to_key), requires_grad=False)
        self.to_value = nn.Parameter(to_value.transpose(1, 2).contiguous(), requires_grad=False)
        self.value_bias = nn.Parameter(value_bias.flatten(), requires_grad=False)
        self.out = attention.out_proj

    def forward(self, query: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor]:
        attended = (self.probes @ keys.transpose(1, 2)).softmax(dim=-1) @ values
        return (self.out((attended[:, :, None] @ self.to_value).flatten(1) + self.value_bias)[:, None],)


class _Pictures(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = load_pretrained("SiglipVisionModel", BACKBONE, torch.float32)
        self.model.head.attention = _FixedQueryAttention(self.model.head.attention, self.model.head.probe)

    def forward(self, pixels: Tensor) -> Tensor:
        """(batch, 1 + regions, 768): the whole picture's vector, and then each region's."""
        output = self.model(pixel_values=normalised(pixels, self))
        return torch.cat([output.pooler_output[:, None], regions(output.last_hidden_state)], dim=1)


class _Sentences(nn.Module):
    """Takes its tokens embedded: their table, of 786 MB, stays on disk."""

    def __init__(self) -> None:
        super().__init__()
        self.model = load_pretrained("SiglipTextModel", BACKBONE, torch.float32)
        del self.model.embeddings.token_embedding

    def forward(self, tokens: Tensor) -> Tensor:
        positions = self.model.embeddings.position_embedding.weight
        hidden = self.model.encoder(tokens.to(positions.dtype) + positions).last_hidden_state
        pooled: Tensor = self.model.head(self.model.final_layer_norm(hidden[:, -1]))
        return pooled


PICTURES = TowerSpec("backbone-pictures", _Pictures, (BACKBONE_SIDE, BACKBONE_SIDE, 3), torch.uint8)
SENTENCES = TowerSpec("backbone-sentences", _Sentences, (SENTENCE_TOKENS, DIMENSIONS), torch.float32)
