"""The writer's language model: a request, with or without a picture, in; sentences out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.runtime.hub import WRITER, load_pretrained
from storyreel_models.story import Progress, part_of
from storyreel_models.vectors import Vectors

MAX_SENTENCE_TOKENS = 24
_BATCH = 16
_SAMPLED_AMONG = 8
_MIN_RELATIVE_CHANCE = 0.25
"""A sampled word is at least this likely beside the likeliest."""

# The model's own chat template, for one picture that is not split into tiles.
_BEFORE = "<|im_start|>User:"
_AROUND_PICTURE = "<fake_token_around_image><global-img>", "<fake_token_around_image>"
_AFTER = "<end_of_utterance>\nAssistant"


@dataclass(frozen=True, slots=True)
class Prompt:
    request: str
    picture: Vectors | None = None
    """(64, 576), from the writer's vision tower."""


@dataclass(frozen=True, slots=True)
class Attempt:
    cue: str
    """The one token that the answer follows. The adapters learn a kind of sentence for each."""
    sampled: bool = False


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    cue: str
    log_chances: tuple[float, ...]
    """Of each of its tokens."""


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        writer = load_pretrained("SmolVLMForConditionalGeneration", WRITER, fastest_dtype())
        self.decoder, self.head = writer.model.text_model, writer.lm_head
        self.to(best_device())
        path = str(WRITER.folder() / "tokenizer.json")
        self._template, self._words = Tokenizer.from_file(path), Tokenizer.from_file(path)
        self._words.encode_special_tokens = True  # A user's sentence is never read as the template.

    def add_to_weights(self, changes: Mapping[str, Tensor]) -> None:
        """By the name of a linear layer of `decoder`."""
        for name, change in changes.items():
            weight = self.decoder.get_submodule(name).weight
            weight.copy_(weight.float() + change.to(weight.device))

    def tokens(self, text: str) -> Tensor:
        return self._ids(self._words, text)

    def embedded(self, prompt: Prompt) -> Tensor:
        """(tokens, 576): all that comes before the cue."""
        before, after = ("", "") if prompt.picture is None else _AROUND_PICTURE
        first = self.decoder.embed_tokens(self._ids(self._template, _BEFORE + before))
        rest = [
            self._ids(self._template, after),
            self.tokens(prompt.request),
            self._ids(self._template, _AFTER),
        ]
        picture = [] if prompt.picture is None else [torch.tensor(prompt.picture).to(first)]
        return torch.cat([first, *picture, self.decoder.embed_tokens(torch.cat(rest))])

    @torch.inference_mode()
    def draft(
        self, prompts: Sequence[Prompt], attempts: Sequence[Sequence[Attempt]], progress: Progress
    ) -> list[list[Draft]]:
        """For each prompt, those of its attempts that reached a full stop. Sampling is seeded."""
        drafts = []
        for start in range(0, len(prompts), _BATCH):
            end = min(start + _BATCH, len(prompts))
            part = part_of(progress, start / len(prompts), end / len(prompts))
            drafts += self._draft_batch(prompts[start:end], attempts[start:end], part)
        return drafts

    def _draft_batch(
        self, prompts: Sequence[Prompt], attempts: Sequence[Sequence[Attempt]], progress: Progress
    ) -> list[list[Draft]]:
        # Each prompt is read once, and its attempts share what was read.
        inputs, mask = _left_padded([self.embedded(prompt) for prompt in prompts])
        cache = self._read(inputs, mask, None).cache
        tries = [(owner, attempt) for owner, each in enumerate(attempts) for attempt in each]
        owners = mask.new_tensor([owner for owner, _ in tries])
        cache.batch_select_indices(owners)
        mask = mask[owners]
        tokens = torch.cat([self.tokens(attempt.cue) for _, attempt in tries])
        sampled = mask.new_tensor([attempt.sampled for _, attempt in tries]).bool()
        going = torch.arange(len(tokens), device=tokens.device)
        written: list[list[tuple[int, float]]] = [[] for _ in going]
        full_stop = int(self.tokens("."))
        generator = torch.Generator(tokens.device).manual_seed(0)

        for step in range(MAX_SENTENCE_TOKENS):
            progress(step / MAX_SENTENCE_TOKENS)
            mask = nn.functional.pad(mask, (0, 1), value=1)
            hidden = self._read(self.decoder.embed_tokens(tokens[:, None]), mask, cache).last_hidden_state
            tokens, log_chances = _next_tokens(self.head(hidden[:, -1]), sampled[going], generator)
            for row, token, chance in zip(going.tolist(), tokens.tolist(), log_chances.tolist(), strict=True):
                written[row].append((token, chance))
            if not (unfinished := tokens != full_stop).any():
                break
            if not unfinished.all():
                cache.batch_select_indices(unfinished.nonzero()[:, 0])
                going, tokens, mask = going[unfinished], tokens[unfinished], mask[unfinished]

        drafts: list[list[Draft]] = [[] for _ in prompts]
        for (owner, attempt), words in zip(tries, written, strict=True):
            ids, chances = zip(*words, strict=True)
            if ids[-1] == full_stop:
                drafts[owner].append(Draft(self._words.decode(list(ids)).strip(), attempt.cue, chances))
        return drafts

    def _read(self, inputs: Tensor, mask: Tensor, cache: object) -> Any:  # noqa: ANN401
        positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -inputs.shape[1] :]
        return self.decoder(
            inputs_embeds=inputs, attention_mask=mask, position_ids=positions, cache=cache, use_cache=True
        )

    def _ids(self, tokenizer: Tokenizer, text: str) -> Tensor:
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        return torch.tensor(ids, dtype=torch.long, device=self.head.weight.device)


def _left_padded(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    ones = [torch.ones(len(row), dtype=torch.long, device=row.device) for row in rows]
    inputs, mask = (pad_sequence(each, batch_first=True, padding_side="left") for each in (rows, ones))
    return inputs, mask


def _next_tokens(logits: Tensor, sampled: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Each row's token, and the logarithm of its chance."""
    best, tokens = logits.float().log_softmax(dim=-1).topk(_SAMPLED_AMONG)
    chances = (best - best[:, :1]).exp()
    picks = torch.multinomial(chances.where(chances >= _MIN_RELATIVE_CHANCE, 0), 1, generator=generator)
    picks = picks.where(sampled[:, None], 0)
    return tokens.gather(1, picks)[:, 0], best.gather(1, picks)[:, 0]
