"""The writer's language model: a request, with or without a picture, in; sentences out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.runtime.decoder import Reader
from storyreel_models.story import Progress, part_of
from storyreel_models.writers.template import Prompt, Template

MAX_SENTENCE_TOKENS = 20
_BATCH = 16
_SAMPLED_AMONG = 8
_MIN_RELATIVE_CHANCE = 0.25
"""A sampled word is at least this likely beside the likeliest."""


@dataclass(frozen=True, slots=True)
class Attempt:
    cue: str
    """The one token that the answer follows. The adapters learn a kind of sentence for each."""
    sampled: bool = False
    min_log_chance: float = -math.inf
    """It is given up as soon as its words so far are less likely than this."""


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    cue: str
    log_chances: tuple[float, ...]
    """Of each of its tokens."""


class LanguageModel:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._template = reader, Template()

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
        template, read = self._template, self._reader.begin()
        # Each prompt is read once, and its attempts share what was read.
        inputs, mask = _left_padded([template.embedded(prompt) for prompt in prompts])
        visible = mask[:, None, :].expand(-1, mask.shape[1], -1).tril()
        read(inputs, visible, (mask.cumsum(dim=1) - 1).clamp(min=0), torch.arange(len(prompts)))
        tries = [(owner, attempt) for owner, each in enumerate(attempts) for attempt in each]
        rows = torch.tensor([owner for owner, _ in tries])
        tokens = torch.cat([template.tokens(attempt.cue) for _, attempt in tries])
        sampled = torch.tensor([attempt.sampled for _, attempt in tries])
        slack = torch.tensor([-attempt.min_log_chance for _, attempt in tries], dtype=torch.float32)
        going = torch.arange(len(tokens))
        written: list[list[tuple[int, float]]] = [[] for _ in going]
        full_stop = int(template.tokens("."))
        generator = torch.Generator().manual_seed(0)

        for step in range(MAX_SENTENCE_TOKENS):
            progress(step / MAX_SENTENCE_TOKENS)
            mask = nn.functional.pad(mask[rows], (0, 1), value=True)
            positions = mask.sum(dim=1, keepdim=True) - 1
            logits = read(template.embeddings[tokens[:, None]], mask[:, None], positions, rows)
            tokens, log_chances = _next_tokens(logits, sampled[going], generator)
            for row, token, chance in zip(going.tolist(), tokens.tolist(), log_chances.tolist(), strict=True):
                written[row].append((token, chance))
            slack[going] += log_chances
            rows = ((tokens != full_stop) & (slack[going] >= 0)).nonzero()[:, 0]
            going, tokens = going[rows], tokens[rows]
            if not len(rows):
                break

        drafts: list[list[Draft]] = [[] for _ in prompts]
        for (owner, attempt), words, left in zip(tries, written, slack.tolist(), strict=True):
            ids, chances = zip(*words, strict=True)
            if ids[-1] == full_stop and left >= 0:
                drafts[owner].append(Draft(template.text(ids), attempt.cue, chances))
        return drafts


def _left_padded(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    ones = [torch.ones(len(row), dtype=torch.bool) for row in rows]
    inputs, mask = (pad_sequence(each, batch_first=True, padding_side="left") for each in (rows, ones))
    return inputs, mask


def _next_tokens(logits: Tensor, sampled: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Each row's token, and the logarithm of its chance."""
    best, tokens = logits.log_softmax(dim=-1).topk(_SAMPLED_AMONG)
    chances = (best - best[:, :1]).exp()
    picks = torch.multinomial(chances.where(chances >= _MIN_RELATIVE_CHANCE, 0), 1, generator=generator)
    picks = picks.where(sampled[:, None], 0)
    return tokens.gather(1, picks)[:, 0], best.gather(1, picks)[:, 0]
