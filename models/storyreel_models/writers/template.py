"""Turns a request into what the writer's language model reads, and its tokens back into text."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from storyreel_models.runtime.hub import WRITER

# The model's own chat template, for one picture that is not split into tiles.
_BEFORE = "<|im_start|>User:"
_AROUND_PICTURE = "<fake_token_around_image><global-img>", "<fake_token_around_image>"
_AFTER = "<end_of_utterance>\nAssistant"


@dataclass(frozen=True, slots=True)
class Prompt:
    request: str
    picture: Tensor | None = None
    """(regions, 576), from the connector."""


class Template:
    def __init__(self) -> None:
        path = str(WRITER.folder() / "tokenizer.json")
        self._template, self._words = Tokenizer.from_file(path), Tokenizer.from_file(path)
        self._words.encode_special_tokens = True  # A user's sentence is never read as the template.
        self.embeddings = WRITER.tensor("model.text_model.embed_tokens.weight")

    def tokens(self, text: str) -> Tensor:
        return _ids(self._words, text)

    def text(self, tokens: Sequence[int]) -> str:
        return self._words.decode(list(tokens)).strip()

    def embedded(self, prompt: Prompt) -> Tensor:
        """(tokens, 576): all that comes before the cue."""
        before, after = ("", "") if prompt.picture is None else _AROUND_PICTURE
        first = self.embeddings[_ids(self._template, _BEFORE + before)]
        rest = [_ids(self._template, after), self.tokens(prompt.request), _ids(self._template, _AFTER)]
        picture = [] if prompt.picture is None else [prompt.picture.cpu()]
        return torch.cat([first, *picture, self.embeddings[torch.cat(rest)]])


def _ids(tokenizer: Tokenizer, text: str) -> Tensor:
    return torch.tensor(tokenizer.encode(text, add_special_tokens=False).ids, dtype=torch.long)
