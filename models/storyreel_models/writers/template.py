"""Turns a request into what the writer's language model reads, and its tokens back into text."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from storyreel_models.runtime.hub import WRITER

# The model's own chat template, for one picture that is not split into tiles.
_BEFORE = "<|im_start|>User:"
_BEFORE_PICTURE, _AFTER_PICTURE = "<fake_token_around_image><global-img>", "<fake_token_around_image>"
_AFTER = "<end_of_utterance>\nAssistant"


@dataclass(frozen=True, slots=True)
class Prompt:
    request: str
    picture: Tensor | None = None
    """(regions, 576), from the connector."""


class Template:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(WRITER.folder() / "tokenizer.json"))
        self.embeddings = WRITER.tensor("model.text_model.embed_tokens.weight")
        parts = _BEFORE, _BEFORE_PICTURE, _AFTER_PICTURE, _AFTER
        self._parts = {part: self.embeddings[self.tokens(part)] for part in parts}
        # From here on, so that a user's sentence is never read as the template.
        self._tokenizer.encode_special_tokens = True

    def tokens(self, text: str) -> Tensor:
        return torch.tensor(self._tokenizer.encode(text, add_special_tokens=False).ids, dtype=torch.long)

    def text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens)).strip()

    def embedded(self, prompt: Prompt) -> Tensor:
        """(tokens, 576): all that comes before the cue."""
        parts, picture = self._parts, prompt.picture
        shown = [] if picture is None else [parts[_BEFORE_PICTURE], picture.cpu(), parts[_AFTER_PICTURE]]
        return torch.cat(
            [parts[_BEFORE], *shown, self.embeddings[self.tokens(prompt.request)], parts[_AFTER]]
        )
